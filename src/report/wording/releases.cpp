// The words for what went wrong in releasing something.

#include <fmt/format.h>

#include "model/resource.hpp"
#include "report/wording/sentences.hpp"
#include "text/quantities.hpp"

namespace cuguard::wording {

Wording double_free(const Finding& finding) {
  const Facts& facts = finding.facts;
  const std::string_view first = facts.text(Fact::freed_by);
  return {fmt::format("{} {} that {} had already released", user(facts), subject(facts), first),
          facts.has(Fact::is_lost)
              ? fmt::format("release it before {}, not after", first)
              : "release it once: remove one call, or set it to null after the first"};
}

Wording mismatched_free(const Finding& finding) {
  const Facts& facts = finding.facts;
  return {fmt::format("{} {}", user(facts), subject(facts)),
          facts.has(Fact::is_registered)
              ? fmt::format("call {} before {}", facts.text(Fact::release), facts.text(Fact::call))
              : fmt::format("release it with {}", facts.text(Fact::release))};
}

Wording invalid_free(const Finding& finding) {
  const Facts& facts = finding.facts;
  if (facts.has(Fact::resource)) {
    return {fmt::format("{} a pointer {} inside {}", user(facts),
                        format_bytes(facts.number(Fact::offset)), subject(facts)),
            "pass the pointer that the allocation returned, without an offset"};
  }
  const std::string given =
      fmt::format("{} {}", user(facts), format_address(facts.number(Fact::address)));
  switch (static_cast<Releaser>(facts.number(Fact::releaser))) {
    case Releaser::unregister:
      return {given + ", which is not registered",
              "pass the address that was given to cudaHostRegister"};
    case Releaser::pool_free:
      return {given + ", which no pool handed out", "pass the pointer that the pool returned"};
    default:
      break;
  }
  const std::string never_set =
      "the pointer was probably never set: start it as null, and check that its allocation ran";
  if (facts.has(Fact::is_wild)) return {given + ", where there is no memory", never_set};
  if (facts.has(Fact::is_on_stack)) {
    return {given + ", which is on the stack",
            never_set + "; or pass the pointer, not its address"};
  }
  return {given + ", which CUDA did not allocate",
          "release heap memory with free or delete, and never release a static address"};
}

Wording late_free(const Finding& finding) {
  const Facts& facts = finding.facts;
  return {fmt::format("{} {} after CUDA had shut down", user(facts), subject(facts)),
          "release it before main returns; a global object is destroyed too late to call CUDA"};
}

}  // namespace cuguard::wording
