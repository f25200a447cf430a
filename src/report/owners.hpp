// Whose resources a site's are.
#pragma once

#include "report/model.hpp"

namespace cuguard::report {

// Whose code made the CUDA call of a stack with these frames.
Owner caller_in(const Frames& frames);

Owner owner_of(const Stack& stack, cuguard::Holder holder, std::string_view call);

}  // namespace cuguard::report
