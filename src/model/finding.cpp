#include "model/finding.hpp"

namespace cuguard {

Finding::Finding(Kind kind) : kind(kind), severity(severity_of(kind)) {}

Finding& Finding::with(Fact fact, std::uint64_t number) {
  facts.set(fact, number);
  return *this;
}

Finding& Finding::with(Fact fact, std::string_view text) {
  if (!text.empty()) facts.set(fact, std::string(text));
  return *this;
}

Finding& Finding::with(Use use) { return with(Fact::use, static_cast<std::uint64_t>(use)); }

Finding& Finding::with_flag(Fact fact, bool holds) { return holds ? with(fact, 1) : *this; }

Finding& Finding::with(Role role, StackId stack) {
  if (stack != 0) stacks[role] = stack;
  return *this;
}

StackId Finding::stack(Role role) const { return stacks.contains(role) ? stacks.at(role) : 0; }

}  // namespace cuguard
