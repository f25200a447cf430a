#include "device_code/ptx/unit.hpp"

#include <charconv>

#include "device_code/ptx/declarations.hpp"
#include "text/error.hpp"

namespace cuguard::ptx {
namespace {

void skip_parentheses(Lexer& lexer) {
  if (!lexer.accept("(")) return;
  for (std::size_t depth = 1; depth != 0;) {
    const std::string_view token = lexer.take();
    depth += token == "(" ? 1 : token == ")" ? -1 : 0;
  }
}

Version take_version(Lexer& lexer) {
  Version version;
  const char* const end = lexer.peek().end();
  const char* const point = std::from_chars(lexer.peek().begin(), end, version.first).ptr;
  if (point == end || *point != '.' || std::from_chars(point + 1, end, version.second).ptr != end) {
    lexer.fail("a version");
  }
  lexer.take();
  return version;
}

}  // namespace

Unit::Unit(std::string text) : text_(std::move(text)) {
  if (text_.size() > kLargestUnit) throw Error("it has more than {} MiB", kLargestUnit >> 20);
  Lexer lexer(text_, text_);
  lexer.expect(".version");
  version_ = take_version(lexer);
  while (!lexer.peek().empty()) read_directive(lexer);
  if (target_.empty()) lexer.fail(".target");
}

void Unit::read_directive(Lexer& lexer) {
  if (lexer.accept(".target")) {
    do {
      const std::string_view word = lexer.take_name();
      if (word.starts_with("sm_") || word.starts_with("compute_")) target_ = word;
      is_for_debugging_ = is_for_debugging_ || word == "debug";
    } while (lexer.accept(","));
  } else if (lexer.accept(".address_size")) {
    lexer.expect("64");
  } else if (lexer.accept(".file")) {
    const std::uint64_t number = lexer.take_number();
    const std::string_view quoted = lexer.take();
    files_[number] = quoted.substr(1, quoted.size() - 2);
    while (lexer.accept(",")) lexer.take();
  } else if (lexer.accept(".section")) {
    read_section(lexer);
  } else if (lexer.accept(".pragma") || lexer.accept(".alias")) {
    lexer.skip_to_semicolon();
  } else if (!lexer.accept(";")) {
    read_definition(lexer);
  }
}

void Unit::read_definition(Lexer& lexer) {
  const bool is_external = lexer.accept(".extern");
  const bool is_weak = lexer.accept(".weak") || lexer.accept(".common");
  const bool is_visible = is_weak || lexer.accept(".visible");
  const std::string_view first = lexer.peek();
  if (!lexer.accept(".entry") && !lexer.accept(".func")) {
    Variable type = take_type(lexer);
    type.is_external = is_external;
    type.is_visible = is_visible;
    do {
      const Variable variable = take_variable(lexer, type);
      const auto [known, is_new] = variables_.emplace(variable.name, variable);
      if (!is_external) known->second = variable;
    } while (lexer.accept(","));
    lexer.expect(";");
    return;
  }

  if (lexer.accept(".attribute")) skip_parentheses(lexer);
  skip_parentheses(lexer);
  const std::string_view name = lexer.take_name();
  while (lexer.peek() != "{" && lexer.peek() != ";") {
    if (lexer.take() != ".pragma") continue;
    lexer.skip_to_semicolon();
    lexer.take();
  }
  const bool is_defined = !lexer.accept(";");
  if (is_defined) lexer.skip_block();
  if (Entry& entry = functions_[name]; !entry.is_defined) {
    entry = {lexer.since(first), is_defined, first == ".entry", is_visible, is_weak};
  }
}

void Unit::read_section(Lexer& lexer) {
  const bool has_names = lexer.take() == ".debug_str";
  const std::string_view start = lexer.peek();
  lexer.skip_block();
  if (!has_names) return;
  const std::string_view block = lexer.since(start);
  for (std::size_t at = 0; (at = block.find(':', at)) != std::string_view::npos; ++at) {
    const std::size_t label = block.find_last_of(" \t\n{:", at - 1) + 1;
    strings_[block.substr(label, at - label)] = block.substr(at + 1);
  }
}

std::string_view Unit::file(std::uint64_t number) const {
  return files_.contains(number) ? files_.at(number) : "";
}

std::string Unit::debug_string(std::string_view label) const {
  std::string text;
  if (!strings_.contains(label)) return text;
  Lexer lexer(text_, strings_.at(label));
  while (lexer.accept(".b8") || lexer.accept(",")) {
    const auto letter = static_cast<char>(lexer.take_number());
    if (letter == 0) break;
    text += letter;
  }
  return text;
}

}  // namespace cuguard::ptx
