// Starts bin/cuguard from inside a checked process, for everything slow or pretty.
#pragma once

#include <optional>
#include <string>
#include <vector>
#include "model/finding.hpp"

namespace cuguard::runtime {

// Runs `cuguard internal ARGUMENTS...` and returns what it wrote to its stdout. Nothing if it
// could not be started.
std::optional<std::string> ask_reporter(const std::vector<std::string>& arguments);

// The fields of the findings from `first` on; see src/cli/explainer.hpp. Nothing if that fails.
std::optional<std::string> ask_explainer(const std::string& ledger, FindingId first);

// Leaves a process behind that reports the ledger if this one dies without doing so.
void start_guardian(const std::string& ledger);

}  // namespace cuguard::runtime
