#include "cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "text/error.hpp"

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

// Moves the operands out, and leaves each option as one word in its proper spelling. Everything
// from a program's name on is the program's own.
Words take_operands(Words& arguments, const Command& command) {
  Words flags;
  Words operands;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    const bool is_flag = word->size() > 1 && word->starts_with('-');
    if (*word == "--" || (!is_flag && command.name.empty())) {
      operands.insert(operands.end(), word + (*word == "--" ? 1 : 0), arguments.end());
      break;
    }
    if (!is_flag || *word == "--help" || *word == "-h" || *word == "--version") {
      (is_flag ? flags : operands).push_back(*word);
      continue;
    }
    const std::size_t start = std::min(word->find_first_not_of('-'), word->size());
    const std::size_t equals = std::min(word->find('='), word->size());
    const Option& option = find_option(word->substr(start, equals - start), command.scope, "--");
    std::string value = equals < word->size() ? word->substr(equals + 1) : "1";
    if (equals == word->size() && !option.value_name.empty()) {
      const bool has_value = word + 1 != arguments.end() && !word[1].starts_with("--");
      value = has_value ? *++word : "";
    }
    if (value.empty()) {
      throw Error("--{} needs a value: --{} {}", option.name, option.name, option.value_name);
    }
    flags.push_back(fmt::format("--{}={}", option.name, value));
  }
  arguments = std::move(flags);
  return operands;
}

}  // namespace

CommandLine parse_command_line(Words arguments, Options defaults) {
  CommandLine line{&take_command(arguments), std::move(defaults), {}};
  line.operands = take_operands(arguments, *line.command);

  CLI::App parser;
  parser.set_help_flag();
  parser.add_flag("-h,--help", line.wants_help);
  parser.add_flag("--version", line.wants_version);
  for (const Option& option : all_options()) {
    if ((option.scopes & line.command->scope) == 0) continue;
    const auto set = [&](const CLI::results_t& values) {
      for (const std::string& value : values) set_option(line.options, option, value, "--");
      return true;
    };
    parser.add_option(fmt::format("--{}", option.name), set)->take_all();
  }
  std::reverse(arguments.begin(), arguments.end());
  try {
    parser.parse(arguments);
  } catch (const CLI::ParseError& error) {
    throw Error("{}", error.what());
  }
  return line;
}

}  // namespace cuguard::cli
