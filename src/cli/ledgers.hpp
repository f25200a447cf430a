// Finding the ledgers of a run.
#pragma once

#include "cli/commands.hpp"
#include "report/builder.hpp"

namespace cuguard::cli {

// The ledgers in a folder whose names start with `prefix`, in order.
Words ledgers_in(const std::string& folder, std::string_view prefix = "");

// A target is a folder, a ledger, or the id of a process, whose descendants count too. Throws
// Error if one is none of them, or has no ledger.
Words require_ledgers(const Words& targets);

// Whether the target is the id of a launcher or a checked process, which may yet have more ledgers.
bool is_checked_process(const std::string& target);

// The ledgers of all this user's checked processes that are running on this machine.
Words running_ledgers();

// Ledgers of reruns with a forced failure have this in their names.
inline constexpr std::string_view kRerunMark = "-rerun";

// These throw Error.
report::Report build_report(const Words& paths, report::StackStore& store,
                            report::Builder::Settings settings);

// Makes ledgers readable without their binaries and sources.
void save_names(const Words& paths, report::StackStore& store);

// For processes that have ended.
void remove_dumps(const Words& paths);

}  // namespace cuguard::cli
