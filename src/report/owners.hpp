// Whose resources a site's are.
#pragma once

#include "ledger/reader.hpp"
#include "report/model.hpp"

namespace cuguard::report {

// Whose code made the CUDA call of a stack with these frames.
Owner caller_in(const Frames& frames);

Owner owner_of(const ledger::Ledger& ledger, const ledger::Site& site, const Stack& stack);

// Whether a tensor that was made here is one that its framework keeps for itself.
bool is_frameworks_own(const Stack& stack);

// Whether a framework's own code has freed a tensor and used it, within one call from Python. They
// do so with temporaries, and get away with it.
bool is_frameworks_temporary(const Stack& used, const Stack& freed);

}  // namespace cuguard::report
