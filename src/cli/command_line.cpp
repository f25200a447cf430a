#include "cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "text/error.hpp"
#include "text/sizes.hpp"

namespace cuguard::cli {
namespace {

const Command& take_command(Words& arguments) {
  for (const Command& command : all_commands().subspan(1)) {
    if (arguments.empty() || arguments[0] != command.name) continue;
    arguments.erase(arguments.begin());
    return command;
  }
  return all_commands()[0];
}

bool is_flag(const std::string& word) { return word.size() > 1 && word[0] == '-' && word != "--"; }

[[noreturn]] void refuse_for_lack_of_a_value(const Option& option) {
  throw Error("--{0} needs a value: --{0} {1}", option.name, option.value_name);
}

// Throws an Error that suggests one, if `word` is no option in any spelling.
const Option& option_of(const std::string& word, const Command& command) {
  const std::string name = word.substr(0, word.find('='));
  return find_option(name.substr(std::min(name.find_first_not_of('-'), name.size())), command.scope,
                     "--");
}

// CLI11 takes the next word for a value, even if it is an option, or the program after `--json=`.
bool is_meant_otherwise(const std::string& value, const Words& arguments) {
  return std::ranges::adjacent_find(arguments,
                                    [&](const std::string& flag, const std::string& next) {
                                      return next == value && flag.starts_with('-') &&
                                             (flag.ends_with('=') || next.starts_with("--"));
                                    }) != arguments.end();
}

// Returns the words that are no option of the command's, in their order.
Words read_options(Words& arguments, CommandLine& line) {
  const Options defaults = line.options;
  bool has_joined_unit = false;
  CLI::App parser;
  parser.set_help_flag();
  parser.allow_extras();
  // Everything from a program's name on is the program's own.
  parser.prefix_command(line.command->name.empty());
  parser.add_flag("--help", line.wants_help);
  parser.add_flag("--version", line.wants_version);
  for (const Option& option : all_options()) {
    if ((option.scopes & line.command->scope) == 0) continue;
    const std::string name = fmt::format("--{}", option.name);
    const bool is_switch = option.value_name.empty();
    (is_switch ? parser.add_flag(name) : parser.add_option(name))
        ->take_all()
        ->each([&](const std::string& value) {
          if (value.empty() || is_meant_otherwise(value, arguments)) {
            refuse_for_lack_of_a_value(option);
          }
          has_joined_unit |= option.value_name == "SIZE" && join_unit(arguments, option.name);
          if (!has_joined_unit) set_option(line.options, option, value, "--");
        });
  }
  try {
    parser.parse(Words(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ArgumentMismatch&) {
    refuse_for_lack_of_a_value(option_of(arguments.back(), *line.command));
  } catch (const CLI::ParseError& error) {
    throw Error("{}", error.what());
  }
  if (!has_joined_unit) return parser.remaining();
  line.options = defaults;
  return read_options(arguments, line);
}

}  // namespace

CommandLine parse_command_line(Words arguments, const Options& defaults) {
  const Command& command = take_command(arguments);
  for (;;) {
    CommandLine line{&command, defaults, {}};
    Words rest = read_options(arguments, line);
    const auto end = command.name.empty() ? std::ranges::find_if_not(rest, is_flag)
                                          : std::ranges::find(rest, "--");
    const auto flag = std::find_if(rest.begin(), end, is_flag);
    if (flag == end) {
      if (end != rest.end() && *end == "--") rest.erase(end);
      line.operands = std::move(rest);
      return line;
    }
    // -json and --Log_File are options too. Each is given its proper spelling, and all is read
    // again.
    const std::string value = flag->substr(std::min(flag->find('='), flag->size()));
    *std::ranges::find(arguments, *flag) =
        *flag == "-h" ? "--help" : fmt::format("--{}{}", option_of(*flag, command).name, value);
  }
}

}  // namespace cuguard::cli
