#include <fmt/format.h>
#include <gtest/gtest.h>

#include "text/strings.hpp"
#include "twins.hpp"

namespace cuguard::twin {
namespace {

Omission refusal_of(const std::string& body, const std::string& before) {
  try {
    twin_of(body, before);
  } catch (const Refusal& refusal) {
    return refusal.omission;
  }
  return Omission::none;
}

TEST(Twin, FollowsAnAddressToItsPointerAndNotToTheIntegerAddedToIt) {
  EXPECT_EQ(checks_of("add.s64 %r0, %n, %b; st.global.b8 [%r0], 0;"), Lines{"b+8: 0"});
  EXPECT_EQ(checks_of("selp.b64 %r0, %a, %b, %p; st.global.b8 [%r0], 0;"), Lines{"a b+8: 0"});
}

TEST(Twin, LeavesAnAddressAloneThatMayBeFromAnywhere) {
  const std::string loaded = "ld.global.b64 %r0, [%a]; add.s64 %r1, %r0, %n; st.b8 [%r1], 0;";
  EXPECT_EQ(checks_of(loaded), Lines{"a: 0"});
  EXPECT_EQ(checks_in(twin_of(loaded, "", {.checks_loaded_pointers = true})),
            (Lines{"a: 0", "?: 0"}));
  EXPECT_EQ(checks_of("sub.s64 %r0, %b, %a; add.s64 %r1, %a, %r0; st.global.b8 [%r1], 0;"),
            Lines{});
}

TEST(Twin, SharesACheckAmongNeighbours) {
  const std::string first = "add.s64 %r0, %a, %i; ld.global.b32 %u, [%r0];";
  const std::string second =
      "add.s32 %v, %t, -2; mul.wide.s32 %r1, %v, 4; add.s64 %r2, %a, %r1; st.global.b32 [%r2+4], "
      "0;";
  EXPECT_EQ(checks_of(first + second), Lines{"a: 4 0"});
  // The second may never happen.
  EXPECT_EQ(checks_of(first + "@%p ret;" + second), (Lines{"a: 0", "a: 0"}));
  EXPECT_EQ(checks_of(first + "add.s64 %r0, %r0, %n; st.global.b32 [%r0], 0;"),
            (Lines{"a: 0", "a: 0"}));
}

TEST(Twin, NeedsNoCheckForAConstantInsideAnArray) {
  EXPECT_EQ(checks_of("st.shared.b32 [tile+60], 0;"), Lines{});
  EXPECT_EQ(checks_of("st.shared.b32 [tile+64], 0;"), Lines{"tile: 0"});
  EXPECT_EQ(checks_of("st.shared.b32 [tile+2], 0;"), Lines{"tile: 0"});
}

TEST(Twin, TakesASharedArraysAddressOnceForAllItsTests) {
  const std::string store = "add.s32 %v, %u, %t; st.shared.b8 [%v], 0; bar.sync 0;";
  const Twin twin = twin_of("mov.u32 %u, tile;" + store + store + store);
  EXPECT_EQ(twin.plan.checks.size(), 3U);
  // Its declaration, the kernel's own use and that of the tests make four parts.
  EXPECT_EQ(split(twin.ptx, "cuguard_data0").size(), 4U);
}

TEST(Twin, LeavesAlignmentToTheHostWhereTheIndexKeepsIt) {
  const auto strictest = [](const std::string& store) {
    return std::ranges::max(twin_of("add.s64 %r0, %a, %i;" + store).plan.words, {},
                            &Word::alignment)
        .alignment;
  };
  EXPECT_EQ(strictest("st.global.b32 [%r0], 0;"), 4U);
  EXPECT_EQ(strictest("st.global.b64 [%r0], 0;"), 1U);
}

TEST(Twin, CopiesAFunctionForEachOriginThatItIsGiven) {
  const auto call = [](const char* pointer) {
    return fmt::format("{{ .param .b64 q; st.param.b64 [q], {}; call f, (q); }}", pointer);
  };
  EXPECT_EQ(
      checks_of(call("%a") + call("%b") + call("%a"),
                ".func f(.param .b64 p) { .reg .b64 r; ld.param.b64 r, [p]; st.b8 [r], 0; ret; }"),
      (Lines{"a: 0", "b+8: 0"}));
}

TEST(Twin, MovesNoLoadAcrossAStore) {
  const auto is_moved = [](const std::string& between) {
    const std::string text =
        twin_of(between + "ld.global.s32 %r0, [%a]; add.s64 %r1, %b, %r0; st.global.b8 [%r1], 0;")
            .ptx;
    return text.find("ld.global.s32") < text.find("shared.b32");
  };
  EXPECT_TRUE(is_moved("ld.shared.b32 %u, [tile];"));
  EXPECT_FALSE(is_moved("st.shared.b32 [tile], 0;"));
}

TEST(Twin, TestsALoopOnceIfItsAddressesAreInARow) {
  const auto is_forecast = [](const std::string& step) {
    return contains(twin_of("mov.b64 %r0, %a; L: ld.global.b64 %r1, [%r0];" + step +
                            "add.s32 %t, %t, -4; setp.ne.s32 %p, %t, 0; @%p bra L; ret;")
                        .ptx,
                    "_guarded");
  };
  EXPECT_TRUE(is_forecast("add.s64 %r0, %r0, %n;"));
  EXPECT_FALSE(is_forecast("add.s64 %r0, %r0, %r1;"));
  EXPECT_FALSE(is_forecast("add.s64 %r0, %r0, 8; shfl.sync.idx.b32 %u, %u, 0, 31, -1;"));
}

TEST(Twin, MarksRareCodeWhereTheVersionAllowsIt) {
  const auto is_marked = [](std::string_view version) {
    const Twin twin = twin_from(fmt::format(R"(.version {} .target sm_80 .entry k(.param .u64 a) {{
        .reg .b64 %a; ld.param.u64 %a, [a]; st.b8 [%a], 0; }})",
                                            version));
    EXPECT_TRUE(twin.ptx.starts_with(fmt::format(".version {}\n", version)));
    return contains(twin.ptx, "frequency");
  };
  EXPECT_FALSE(is_marked("8.8"));
  EXPECT_TRUE(is_marked("9.0"));
  EXPECT_TRUE(is_marked("10.1"));
}

TEST(Twin, KnowsWhetherItCouldWaitForAnotherBlock) {
  for (const char* body :
       {"ld.volatile.global.b32 %u, [%a];", "ld.acquire.gpu.b32 %u, [%a];",
        "ld.global.cg.b32 %u, [%a];", "atom.add.u32 %u, [%a], 0;", "membar.gl;"}) {
    EXPECT_TRUE(twin_of(body).plan.may_wait) << body;
  }
  EXPECT_TRUE(twin_of("call f;", ".func f() { fence.sc.gpu; ret; }").plan.may_wait);
  for (const char* body : {"ld.global.b32 %u, [%a]; bar.sync 0;", "red.global.add.u32 [%a], 1;",
                           "ld.volatile.shared.b32 %u, [tile];"}) {
    EXPECT_FALSE(twin_of(body).plan.may_wait) << body;
  }
}

TEST(Twin, CanBeGivenMoreRegisters) {
  const auto text = [](unsigned most) { return twin_of("ret;", "", {.most_registers = most}).ptx; };
  EXPECT_NE(text(32), text(40));
  EXPECT_EQ(with_most_registers(text(32), 32, 40), text(40));
}

TEST(Twin, BorrowsTheProgramsVariables) {
  const Twin twin =
      twin_of("mov.u64 %r0, c; add.s64 %r1, %r0, %i; ld.const.b32 %u, [%r1];", ".const .b32 c[4];");
  EXPECT_EQ(checks_in(twin), Lines{"c: 0"});
  EXPECT_FALSE(contains(twin.ptx, ".const"));
}

TEST(Twin, IsRefusedForCodeThatItCannotCopy) {
  EXPECT_EQ(refusal_of("mov.u64 %r0, f;", ".func f() { ret; }"), Omission::function_pointers);
  EXPECT_EQ(refusal_of("call %n;", ""), Omission::function_pointers);
  EXPECT_EQ(refusal_of("call f;", ".extern .func f();"), Omission::foreign_call);
  EXPECT_EQ(refusal_of("call free;", ".extern .func free();"), Omission::none);
  EXPECT_THROW(refusal_of("call f, (%n);", ".func f(.reg .b32 a) { ret; }"), Error);
}

}  // namespace
}  // namespace cuguard::twin
