#include "device_code/twin/footprint.hpp"

#include <gtest/gtest.h>

#include "device_code/twins.hpp"
#include "text/strings.hpp"

namespace cuguard::twin {
namespace {

// Such as "reads a; writes a b; waits".
std::string uses_of(const std::string& body, const std::string& before = "") {
  const ptx::Unit unit(kernel_with(body, before));
  const ptx::Unit* units = &unit;
  const Footprint footprint = footprint_of({&units, 1}, "k");
  std::vector<std::string> parts;
  for (const Footprint::Use& use : footprint.uses) {
    constexpr std::array kVerbs{"watches", "reads", "writes"};
    std::string& part = parts.emplace_back(
        use.raises_flag ? "raises" : kVerbs.at(static_cast<std::size_t>(use.action)));
    for (const Index origin : use.origins) part += " " + footprint.origins[origin].symbol;
  }
  if (footprint.link.waits) parts.emplace_back("waits");
  if (footprint.link.signals) parts.emplace_back("signals");
  return join(parts, "; ");
}

std::string repeated(const std::string& body) {
  return "again: " + body + "setp.eq.u32 %p, %u, 0; @%p bra again;";
}

TEST(Footprint, HasWhatIsReadAndWrittenThroughEachPointer) {
  EXPECT_EQ(uses_of("ld.global.u32 %u, [%a]; st.global.u32 [%b], %u;"), "reads a; writes b");
  EXPECT_EQ(uses_of("ld.global.u32 %u, [%a]; st.global.u32 [%a+4], %u; st.shared.u32 [tile], %u;"),
            "writes a");
  EXPECT_EQ(uses_of("selp.b64 %r1, %a, %b, %p; st.global.u32 [%r1], 1;"), "writes a b");
  EXPECT_EQ(uses_of("ld.const.u32 %u, [table];", ".const .u32 table[4];"), "reads table");
  EXPECT_EQ(uses_of("ld.global.u64 %r1, [%a]; st.u32 [%r1], 1;"), "reads a");
}

TEST(Footprint, TellsFlagsFromData) {
  EXPECT_EQ(uses_of("ld.volatile.global.u32 %u, [%a]; red.global.add.u32 [%b], 1;"),
            "watches a; raises b");
  EXPECT_EQ(uses_of("st.release.gpu.global.u32 [%a], 1; membar.gl;"), "raises a");
}

TEST(Footprint, SignalsIfTheHostMaySeeAFlagWhateverTheArguments) {
  EXPECT_EQ(uses_of("membar.sys; st.global.u32 [%a], 1;"), "writes a; signals");
  EXPECT_EQ(uses_of("ld.global.u64 %r1, [%a]; st.volatile.u32 [%r1], 1;"), "reads a; signals");
  const std::string raise = "st.volatile.global.u32 [done], 1;";
  EXPECT_EQ(uses_of(raise, ".global .attribute(.managed) .u32 done;"), "raises done; signals");
  EXPECT_EQ(uses_of(raise, ".global .u32 done;"), "raises done");
}

TEST(Footprint, WaitsIfItPolls) {
  EXPECT_EQ(uses_of(repeated("ld.volatile.global.u32 %u, [%a];")), "watches a; waits");
  EXPECT_EQ(uses_of(repeated("atom.global.add.u32 %u, [%a], 0;")), "raises a; waits");
  EXPECT_EQ(uses_of(repeated("atom.global.cas.b32 %u, [%a], 1, 2;")), "raises a; waits");
  EXPECT_EQ(uses_of(repeated("membar.gl; ld.global.u32 %u, [%a];")), "reads a; waits");
}

TEST(Footprint, DoesNotWaitIfItOnlyCountsOrRetries) {
  EXPECT_EQ(uses_of(repeated("atom.global.add.u32 %u, [%a], 1;")), "raises a");
  EXPECT_EQ(uses_of(repeated("mov.u32 %v, %u; atom.global.cas.b32 %u, [%a], %v, %t;")), "raises a");
  EXPECT_EQ(uses_of(repeated("ld.volatile.shared.u32 %u, [tile]; fence.proxy.async;")), "");
}

}  // namespace
}  // namespace cuguard::twin
