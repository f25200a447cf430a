#include "device_code/twin/footprint.hpp"

#include <gtest/gtest.h>

#include "device_code/twins.hpp"
#include "text/strings.hpp"

namespace cuguard::twin {
namespace {

Footprint footprint_in(const std::string& body, const std::string& before = "") {
  const ptx::Unit unit(kernel_with(body, before));
  const ptx::Unit* units = &unit;
  return footprint_of({&units, 1}, "k");
}

// Such as "reads a; writes a b; waits".
std::string uses_of(const std::string& body, const std::string& before = "") {
  const Footprint footprint = footprint_in(body, before);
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

// For each value of the parameter n, whether the store is made that `condition` jumps over.
std::string stores_for(const std::string& condition, std::initializer_list<std::int64_t> values) {
  const Footprint footprint = footprint_in(".reg .pred %q, %s; .reg .b16 %h, %g;" + condition +
                                           " bra end; st.global.u32 [%a], 1; end: ret;");
  std::string stores;
  for (const std::int64_t& value : values) {
    const bool holds =
        !footprint.switches.empty() &&
        footprint.switches[0].holds_for({reinterpret_cast<const char*>(&value), sizeof value});
    stores += footprint.uses.at(0).is_made_with(holds ? 1 : 0) ? '1' : '0';
  }
  return stores;
}

TEST(Footprint, LeavesOutWhatTheArgumentsTurnOff) {
  EXPECT_EQ(stores_for("setp.eq.u64 %p, %n, 0; @%p", {0, 1, -1}), "011");
  EXPECT_EQ(stores_for("setp.gt.s64 %p, %n, 1; @!%p", {-1, 1, 2}), "001");
  EXPECT_EQ(stores_for("ld.param.u32 %u, [n]; setp.lt.u32 %p, %u, 2; @%p", {-1, 1, 2}), "101");
  EXPECT_EQ(stores_for("ld.param.v2.f32 {%u, %v}, [n]; setp.neu.f32 %p, %v, 0f00000000; @%p",
                       {1, INT64_MIN, 1LL << 32}),
            "110");
  EXPECT_EQ(
      stores_for(
          "ld.param.u8 %h, [n]; and.b16 %g, %h, 1; setp.eq.b16 %q, %g, 1; not.pred %p, %q; @%p",
          {2, 3}),
      "01");
}

TEST(Footprint, KeepsWhatAThreadMayStillDo) {
  const std::string tests = "setp.eq.u64 %q, %n, 0; setp.eq.u32 %s, %t, 0;";
  EXPECT_EQ(stores_for(tests + "or.pred %p, %q, %s; @%p", {0, 1}), "01");
  EXPECT_EQ(stores_for(tests + "and.pred %p, %q, %s; @%p", {0, 1}), "11");
  EXPECT_EQ(stores_for("add.u64 %r1, %n, %i; setp.eq.u64 %p, %r1, 0; @%p", {0, 1}), "11");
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
