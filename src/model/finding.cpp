#include "model/finding.hpp"

#include <fmt/format.h>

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

Finding& Finding::with(const PoolBytes& pools) {
  if (pools.reserved == 0) return *this;
  return with(Fact::reserved_bytes, pools.reserved).with(Fact::tensor_bytes, pools.tensors);
}

Finding& Finding::with_flag(Fact fact, bool holds) { return holds ? with(fact, 1) : *this; }

Finding& Finding::with(Role role, StackId stack) {
  if (stack != 0) stacks[role] = stack;
  return *this;
}

StackId Finding::stack(Role role) const { return stacks.contains(role) ? stacks.at(role) : 0; }

std::string accessed(const Facts& facts, Severity severity) {
  if (facts.has(Fact::reachable)) return facts.is_reachable() ? "reachable" : "lost";
  if (facts.has(Fact::raced_action)) return std::string(name_of(severity));
  if (facts.use() != Use::kernel_access) return {};
  const bool is_before = static_cast<std::int64_t>(facts.number(Fact::access_offset)) < 0;
  return fmt::format("{} {} {} {} {}", name_of(severity), is_before, facts.number(Fact::parameter),
                     facts.number(Fact::member_offset), facts.text(Fact::variable));
}

}  // namespace cuguard
