#include "text/names.hpp"

#include <algorithm>
#include <vector>

#include "text/strings.hpp"

namespace cuguard {
namespace {

constexpr std::size_t kLongestName = 60;
constexpr std::size_t kLongestArguments = 24;

// One of the parts that "::" joins: "Grid<3>", or "train(int) const" for the scope of a local type.
struct Scope {
  std::string_view head;
  std::string_view arguments;
};

// The brackets of "operator<<" or "operator()" open nothing.
std::size_t length_of_operator(std::string_view text) {
  constexpr std::string_view kWord = "operator";
  if (!text.starts_with(kWord)) return 0;
  const std::string_view rest = text.substr(kWord.size());
  for (const std::string_view sign : {"()", "[]", "->"}) {
    if (rest.starts_with(sign)) return kWord.size() + sign.size();
  }
  return kWord.size() + std::min(rest.find_first_not_of("<>=-"), rest.size());
}

// The length of the bracketed group that `text` starts with, or of all of it if that never ends.
std::size_t length_of_group(std::string_view text) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    i += length_of_operator(text.substr(i));
    const std::string_view letter = text.substr(std::min(i, text.size()), 1);
    if (letter.empty()) break;
    if (contains("<([{", letter)) ++depth;
    if (contains(">)]}", letter) && --depth == 0) return i + 1;
  }
  return text.size();
}

std::vector<Scope> scopes_of(std::string_view name) {
  std::vector<Scope> scopes;
  while (!name.empty()) {
    // "{lambda()#1}", "(anonymous namespace)" and Python's "<module>" are all head.
    const bool is_group = contains("<({", name.substr(0, 1));
    std::size_t end = is_group ? length_of_group(name) : length_of_operator(name);
    end = std::min({name.find_first_of("<([", end), name.find("::", end), name.size()});
    Scope& scope = scopes.emplace_back(Scope{trim(name.substr(0, end)), {}});
    for (name.remove_prefix(end); !name.empty() && !name.starts_with("::");
         name.remove_prefix(end)) {
      end = contains("<([", name.substr(0, 1)) ? length_of_group(name) : 1;
      if (name.starts_with('<')) scope.arguments = name.substr(0, end);
    }
    name.remove_prefix(std::min<std::size_t>(2, name.size()));
  }
  return scopes;
}

// As GCC's symbols, its debug information and clang's symbols spell one.
bool is_lambda(const Scope& scope) {
  return scope.head.starts_with("{lambda") || scope.head.starts_with("<lambda(") ||
         scope.head.starts_with("$_");
}

std::vector<std::string> short_scopes(std::string_view name, std::size_t longest_arguments) {
  std::vector<std::string> parts;
  bool follows_lambda = false;
  for (const Scope& scope : scopes_of(name)) {
    const bool is_its_body = follows_lambda && scope.head == "operator()";
    follows_lambda = is_lambda(scope);
    if (is_its_body || scope.head.starts_with("(anonymous")) continue;
    parts.emplace_back(follows_lambda ? "lambda" : scope.head);
    parts.back() += scope.arguments.size() <= longest_arguments ? scope.arguments : "<...>";
  }
  return parts;
}

}  // namespace

std::string short_name(std::string_view name) {
  // One of Python's, which has nothing to leave out.
  if (contains(name, ".<")) return std::string(name);
  std::string text = join(short_scopes(name, kLongestArguments), "::");
  if (text.size() <= kLongestName) return text;
  const std::vector<std::string> parts = short_scopes(name, 0);
  std::size_t first = parts.size() - 1;
  for (std::size_t size = parts[first].size(); first != 0; --first) {
    size += parts[first - 1].size() + 2;
    if (size > kLongestName - (first > 1 ? 5 : 0)) break;
  }
  return (first != 0 ? "...::" : "") + join(std::span(parts).subspan(first), "::");
}

std::string_view bare_name(std::string_view name) {
  const std::vector<Scope> scopes = scopes_of(name);
  return scopes.empty() ? name : scopes.back().head;
}

}  // namespace cuguard
