#pragma once

#include "cli/commands.hpp"

namespace cuguard::cli {

struct CommandLine {
  const Command* command = nullptr;
  Options options;
  Words operands;
  bool wants_help = false;
  bool wants_version = false;
};

// `arguments` are without the launcher's own name; flags override `defaults`. Throws Error.
CommandLine parse_command_line(Words arguments, const Options& defaults);

}  // namespace cuguard::cli
