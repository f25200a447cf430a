// The launcher's commands. Each returns the exit status, or throws Error.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "options/options.hpp"

namespace cuguard::cli {

using Words = std::vector<std::string>;

int run_program(const Options& options, const Words& command);
int report_runs(const Options& options, const Words& targets);
int watch_run(const Options& options, const Words& targets);
int snapshot_run(const Options& options, const Words& operands);
int diff_runs(const Options& options, const Words& targets);
int examine_machine(const Options& options, const Words& programs);

// What libcuguard.so asks of the launcher from inside a checked process.
int serve_library(const Words& request);

struct Command {
  std::string_view name;  // Empty for running a program.
  std::string_view operands;
  std::string_view help;
  unsigned scope;
  int (*run)(const Options&, const Words&);
};

std::span<const Command> all_commands();

std::string help_text(const Command& command);
std::string manual_page();

}  // namespace cuguard::cli
