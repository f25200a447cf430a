// Words the findings of each test, for a checked process that asks while it runs.
#pragma once

#include "model/finding.hpp"
#include "options/options.hpp"

namespace cuguard::cli {

// Prints the kind, file, line and text of each finding from `first` on that fails a test, each
// ended by a null character; and then "end". Starting costs far more than one answer. So with a
// `name`, a process stays behind for a little while, and answers further requests at that local
// socket.
void explain(const Options& options, const std::string& ledger, FindingId first,
             const std::string& name);

}  // namespace cuguard::cli
