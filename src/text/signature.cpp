#include "text/signature.hpp"

#include <cxxabi.h>

#include <cstdlib>

#include "text/strings.hpp"

namespace cuguard {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

int nesting_change(char letter) {
  if (contains("<([{", {&letter, 1})) return 1;
  return contains(">)]}", {&letter, 1}) ? -1 : 0;
}

// The position of the '(' that the ')' at `close` answers.
std::size_t opening_of(std::string_view text, std::size_t close) {
  int depth = 0;
  for (std::size_t i = close + 1; i-- > 0;) {
    if (text[i] == ')') ++depth;
    if (text[i] == '(' && --depth == 0) return i;
  }
  return kNone;
}

std::vector<std::string> split_parameters(std::string_view list) {
  std::vector<std::string> parameters;
  if (list.empty()) return parameters;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i < list.size(); ++i) {
    depth += nesting_change(list[i]);
    if (depth != 0 || list[i] != ',') continue;
    parameters.emplace_back(trim(list.substr(start, i - start)));
    start = i + 1;
  }
  parameters.emplace_back(trim(list.substr(start)));
  return parameters;
}

// Only function templates are mangled with a return type. It ends at the last outermost space.
std::string_view without_return_type(std::string_view head) {
  if (!head.ends_with('>') || head.ends_with("operator>") || head.ends_with("operator->")) {
    return head;
  }
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i < head.size(); ++i) {
    if (depth == 0 && head.substr(i).starts_with("operator")) break;
    depth += nesting_change(head[i]);
    if (depth == 0 && head[i] == ' ' && !head.substr(i).starts_with(" const::")) start = i + 1;
  }
  return head.substr(start);
}

}  // namespace

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  char* text = abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr);
  std::string result = text != nullptr ? text : symbol;
  std::free(text);
  return result;
}

std::string demangle_entry(std::string_view symbol) {
  return demangle(std::string(symbol.substr(0, symbol.find_first_of(".@", 1))));
}

std::string without_anonymous_namespaces(std::string_view name) {
  return replace_all(name, "(anonymous namespace)::", "");
}

Signature parse_signature(std::string_view text) {
  text = text.substr(0, text.find(" [clone "));
  const std::size_t close = text.rfind(')');
  const std::size_t open = close == kNone ? kNone : opening_of(text, close);
  // Only qualifiers such as " const" may follow a parameter list.
  if (open == kNone || open == 0 || text.find_first_of(":>", close) != kNone) {
    return {std::string(text), {}};
  }
  return {std::string(without_return_type(text.substr(0, open))),
          split_parameters(text.substr(open + 1, close - open - 1))};
}

bool is_data_pointer(std::string_view type) {
  for (const std::string_view qualifier : {" restrict", " volatile", " const"}) {
    if (type.ends_with(qualifier)) type.remove_suffix(qualifier.size());
  }
  // "float (*) [16]" points at rows; "void (*)(int)" at code.
  const bool points_at_array = type.ends_with(']') && contains(type, "(*) [");
  return type.ends_with('*') || points_at_array;
}

}  // namespace cuguard
