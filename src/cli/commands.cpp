// The table of commands, and the help and manual that are made from it.

#include "cli/commands.hpp"

#include <fmt/format.h>

#include <array>

#include "text/strings.hpp"

namespace cuguard::cli {
namespace {

constexpr auto kCommands = std::to_array<Command>({
    {"", "[--] PROGRAM [ARGUMENTS]", "run a program, and report its CUDA memory bugs", kRunScope,
     run_program},
    {"report", "RUN...", "report a saved or running job, merged over its processes", kReportScope,
     report_runs},
    {"watch", "[RUN]", "show the top sites of a running job, and their growth", kWatchScope,
     watch_run},
    {"snapshot", "RUN DIR", "keep the present state of a running job in DIR", 0, snapshot_run},
    {"diff", "RUN RUN", "show what grew between two snapshots or saved runs", kDiffScope,
     diff_runs},
    {"doctor", "[PROGRAM]", "say how well this machine, and a program, can be checked", 0,
     examine_machine},
});

constexpr std::string_view kAboutRuns =
    "A RUN is a folder from --save or snapshot, a ledger file, or the id of a running process.";
constexpr std::string_view kAboutStatus =
    "The exit status is the program's own if that is not 0, else 23 if there are errors, else 0. "
    "It is 2 if cuguard cannot do what it was asked, and 126 or 127 if the program cannot be "
    "started.";

std::string usage_of(const Command& command) {
  return fmt::format("cuguard {}{}{}{}", command.name, command.name.empty() ? "" : " ",
                     command.scope != 0 ? "[OPTIONS] " : "", command.operands);
}

std::string flag_of(const Option& option) {
  return fmt::format("--{}{}{}", option.name, option.value_name.empty() ? "" : " ",
                     option.value_name);
}

std::string roff(std::string_view text) {
  return replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
}

}  // namespace

std::span<const Command> all_commands() { return kCommands; }

std::string help_text(const Command& command) {
  std::string text = fmt::format("usage: {}\n  {}\n", usage_of(command), command.help);
  if (command.name.empty()) {
    text += "\nother commands (each has its own --help):\n";
    for (const Command& other : all_commands().subspan(1)) {
      text += fmt::format("  {:<10} {}\n", other.name, other.help);
    }
  }
  if (contains(command.operands, "RUN")) text += fmt::format("\n{}\n", kAboutRuns);
  text += "\noptions:\n";
  for (const Option& option : all_options()) {
    if ((option.scopes & command.scope) != 0) {
      text += fmt::format("  {:<30} {}\n", flag_of(option), option.help);
    }
  }
  return text +
         fmt::format("  {:<30} print this\n  {:<30} print the version\n", "--help", "--version");
}

std::string manual_page() {
  std::string text = fmt::format(
      ".TH CUGUARD 1 \"\" \"cuguard {}\"\n.SH NAME\ncuguard \\- memory debugger and leak tracker "
      "for CUDA and cuDNN programs\n.SH SYNOPSIS\n",
      CUGUARD_VERSION);
  for (const Command& command : kCommands) {
    text += fmt::format(".TP\n.B {}\n{}\n", roff(usage_of(command)), roff(command.help));
  }
  text += fmt::format(".PP\n{}\n", roff(kAboutRuns));
  for (const Command& command : kCommands) {
    if (command.scope != 0) text += fmt::format(".SH \"OPTIONS OF cuguard {}\"\n", command.name);
    for (const Option& option : all_options()) {
      if ((option.scopes & command.scope) != 0) {
        text += fmt::format(".TP\n.B {}\n{}\n", roff(flag_of(option)), roff(option.help));
      }
    }
  }
  return fmt::format(
      "{}.SH ENVIRONMENT\n.TP\n.B {}\nOptions as name=value words, for the launcher and for a "
      "preloaded or linked libcuguard.so.\n.SH \"EXIT STATUS\"\n{}\n.SH \"SEE ALSO\"\nThe pages "
      "under share/doc/cuguard.\n",
      text, kOptionsVariable, kAboutStatus);
}

}  // namespace cuguard::cli
