#include <gtest/gtest.h>

#include "proved.hpp"
#include "text/strings.hpp"

namespace cuguard::twin {
namespace {

// %i is the thread's place in the grid, %all their number, and %n and %m are the kernel's numbers.
// PUT stores a word at the index in %u.
Twin twin_that_stores(const std::string& body) {
  return twin_from(
      R"(.version 8.0 .target sm_80 .address_size 64 .shared .align 4 .b8 tile[512];
      .entry k(.param .u64 a, .param .u32 n, .param .u32 m) {
      .reg .b64 %a, %x, %y, %z; .reg .b32 %n, %m, %i, %all, %t, %u, %v, %w; .reg .pred %p, %q;
      ld.param.u64 %z, [a]; cvta.to.global.u64 %a, %z; ld.param.u32 %n, [n]; ld.param.u32 %m, [m];
      mov.u32 %t, %tid.x; mov.u32 %v, %ntid.x; mov.u32 %w, %ctaid.x; mad.lo.s32 %i, %w, %v, %t;
      mov.u32 %w, %nctaid.x; mul.lo.s32 %all, %v, %w;)" +
      replace_all(body, "PUT",
                  "mul.wide.s32 %x, %u, 4; add.s64 %y, %a, %x; st.global.b32 [%y], 0;") +
      "END: ret; }");
}

// Of 8 blocks of 128 threads, with n = 1000 and m = 40.
LaunchToProve launch_with(std::uint64_t words) { return {{{8}, {128}}, 0, 4 * words, {1000, 40}}; }

const std::string kBelowN = "setp.ge.s32 %p, %i, %n; @%p bra END;";

TEST(Proof, HoldsOnlyIfTheBlockHasRoomForTheFarthestAccess) {
  for (const auto& [code, words] : std::map<std::string, std::uint64_t>{
           {"mov.u32 %u, %i; PUT", 1024},
           {"add.s32 %u, %i, 1;" + kBelowN + "PUT", 1001},
           {"setp.lt.s32 %p, %i, %n; @!%p ret; mov.u32 %u, %i; PUT", 1000},
           {"min.s32 %u, %i, %m; PUT", 41},
           {"add.s32 %v, %i, -1; max.s32 %u, %v, 0; PUT", 1023},
           {"setp.lt.s32 %p, %i, %n; selp.b32 %u, %i, 7, %p; PUT", 1000},
           {"mov.u32 %u, 3; setp.lt.s32 %p, %i, %n; @%p mov.u32 %u, %i; PUT", 1000},
           {"setp.eq.s32 %p, %i, 0; setp.ge.s32 %q, %i, %n; or.pred %p, %p, %q; @%p bra END;"
            "add.s32 %u, %i, -1; PUT",
            999},
           // 0 < i < n, as compilers write it.
           {"add.s32 %u, %i, -1; setp.ge.u32 %p, %u, 500; @%p bra END; PUT", 500},
           // Rows of m, tested by the row, and padded to 50.
           {"div.s32 %v, %i, %m; setp.ge.s32 %p, %v, 20; @%p bra END; mov.u32 %u, %i; PUT", 800},
           {kBelowN + "div.s32 %v, %i, %m; rem.s32 %w, %i, %m; mad.lo.s32 %u, %v, 50, %w; PUT",
            1240},
           // The remainder by 3, without a division.
           {"mul.wide.u32 %x, %i, -1431655765; shr.u64 %y, %x, 33; cvt.u32.u64 %v, %y;"
            "mad.lo.s32 %u, %v, -3, %i; PUT",
            3},
           {"and.b32 %v, %t, 31; shr.u32 %w, %t, 5; mad.lo.s32 %u, %v, 33, %w; PUT", 1027},
           {"shl.b32 %v, %i, 4; and.b32 %w, %v, 48; add.s32 %u, %w, %t; PUT", 176},
           {"bfi.b32 %u, %w, %t, 7, 25; PUT", 1152},
           // A clamp, as compilers write it.
           {"ld.global.u32 %v, [%a]; max.s32 %w, %v, 0; setp.lt.s32 %p, %v, %m;"
            "selp.b32 %u, %w, 39, %p; PUT",
            40},
           {"xor.b32 %u, %i, 16; PUT", 1024},
           {"ld.global.u8 %u, [%a]; PUT", 256},
           {"ld.global.u32 %u, [%a]; setp.ge.u32 %p, %u, %m; @%p bra END; PUT", 40}}) {
    const Twin twin = twin_that_stores(code);
    EXPECT_TRUE(is_proved(twin, launch_with(words))) << code;
    EXPECT_FALSE(is_proved(twin, launch_with(words - 1))) << code;
  }
}

TEST(Proof, FollowsLoopsToTheirLastTurn) {
  for (const auto& [code, words] : std::map<std::string, std::uint64_t>{
           {"mov.u32 %u, %t; L: PUT add.s32 %u, %u, 128; setp.lt.s32 %p, %u, %n; @%p bra L;", 1000},
           {"mov.u32 %u, 0; L: setp.ge.s32 %p, %u, %m; @%p bra END; PUT add.s32 %u, %u, 1; bra L;",
            40},
           // A pointer goes up while a count goes down.
           {"mov.u32 %v, %m; mov.u64 %y, %a; L: st.global.b32 [%y+12], 0; add.s64 %y, %y, 16;"
            "add.s32 %v, %v, -4; setp.ne.s32 %p, %v, 0; @%p bra L;",
            40},
           // One loop goes on where another has ended.
           {"mov.u32 %u, 0; L: add.s32 %u, %u, 4; setp.ne.s32 %p, %u, %m; @%p bra L; mov.u32 %v, 3;"
            "M: PUT add.s32 %u, %u, 1; add.s32 %v, %v, -1; setp.ne.s32 %p, %v, 0; @%p bra M;",
            43},
           {"mov.u32 %v, 0; L: mov.u32 %w, 0; M: mad.lo.s32 %u, %v, %m, %w; PUT add.s32 %w, %w, 1;"
            "setp.lt.s32 %p, %w, %m; @%p bra M; add.s32 %v, %v, 1; setp.lt.s32 %p, %v, 9; @%p bra "
            "L;",
            360},
           // Reductions, by halves and by doubles.
           {"mov.u32 %v, 64; L: setp.ge.u32 %p, %t, %v; @%p bra M; add.s32 %u, %t, %v; PUT "
            "M: shr.u32 %v, %v, 1; setp.ne.s32 %p, %v, 0; @%p bra L;",
            128},
           {"mov.u32 %v, 1; L: add.s32 %u, %t, %v; PUT shl.b32 %v, %v, 1; setp.le.u32 %p, %v, 64;"
            "@%p bra L;",
            192}}) {
    const Twin twin = twin_that_stores(code);
    EXPECT_TRUE(is_proved(twin, launch_with(words))) << code;
    EXPECT_FALSE(is_proved(twin, launch_with(words - 1))) << code;
  }
}

TEST(Proof, FailsForWhatMayLieAnywhere) {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): one kernel takes two lines.
  for (const char* code :
       {"add.s32 %u, %i, -1; PUT", "ld.global.u32 %u, [%a]; PUT",
        "ld.global.u32 %u, [%a]; setp.ge.s32 %p, %u, %m; @%p bra END; PUT",
        // The product wraps around to below n.
        "mul.lo.s32 %u, %i, 0x400000; setp.ge.s32 %p, %u, %n; @%p bra END; PUT",
        // The count steps over its end.
        "mov.u32 %u, 0; L: PUT add.s32 %u, %u, 3; setp.ne.s32 %p, %u, %m; @%p bra L;",
        // The loop has a second entry.
        "mov.u32 %u, 0; setp.eq.s32 %p, %t, 0; @%p bra M; L: PUT M: add.s32 %u, %u, 1; bra L;",
        // The register is set in an earlier turn.
        "mov.u32 %v, 0; L: setp.eq.s32 %p, %v, 0; @%p bra M; PUT M: add.s32 %u, %v, -1;"
        "add.s32 %v, %v, 1; setp.lt.s32 %p, %v, 9; @%p bra L;"}) {
    EXPECT_FALSE(is_proved(twin_that_stores(code), launch_with(1U << 31))) << code;
  }
  // NOLINTEND(bugprone-suspicious-missing-comma)
}

TEST(Proof, NeedsAnAlignedPointerAndRoomBeforeIt) {
  const Twin twin = twin_that_stores("add.s32 %u, %i, -2; PUT");
  EXPECT_TRUE(is_proved(twin, {{{8}, {128}}, 8, 4096, {0, 0}, 4}));
  EXPECT_FALSE(is_proved(twin, {{{8}, {128}}, 7, 4096, {0, 0}, 4}));
  EXPECT_FALSE(is_proved(twin, {{{8}, {128}}, 8, 4096, {0, 0}, 2}));
}

TEST(Proof, KnowsTheSizeOfTheBlockForASharedArray) {
  for (const char* store :
       {"st.shared.b32 [%u], 0;", "cvt.u64.u32 %x, %u; cvta.shared.u64 %y, %x; st.b32 [%y], 0;"}) {
    const Twin twin =
        twin_that_stores(std::string("mov.u32 %v, tile; mad.lo.s32 %u, %t, 4, %v;") + store);
    EXPECT_TRUE(is_proved(twin, {{{8}, {128}}, 0, 0, {0, 0}})) << store;
    EXPECT_FALSE(is_proved(twin, {{{8}, {129}}, 0, 0, {0, 0}})) << store;
  }
}

TEST(Proof, LeavesATwinOnlyTheChecksThatAreDoubtful) {
  const std::string body = "ld.global.b32 %u, [%a]; st.global.b32 [%b], %u;";
  const Twin whole = twin_of(body);
  ASSERT_EQ(whole.prospect.slice.goals.size(), 2U);
  const std::vector doubtful{whole.prospect.slice.goals[1].statement};
  EXPECT_EQ(checks_in(twin_of(body, "", {.doubtful = doubtful})), Lines{"b+8: 0"});
}

TEST(Proof, DoesNotTrustAGeometryThatTheKernelOverrides) {
  const auto runs_with = [](std::string_view directives, std::uint32_t threads) {
    return twin_from(fmt::format(R"(.version 9.0 .target sm_90 .entry k(.param .u64 a) {} {{
        .reg .b64 %a; ld.param.u64 %a, [a]; st.b8 [%a], 0; }})",
                                 directives))
        .prospect.runs_with({{4}, {threads}});
  };
  EXPECT_TRUE(runs_with(".reqntid 64", 64));
  EXPECT_FALSE(runs_with(".reqntid 64", 1));
  EXPECT_FALSE(runs_with(".reqntid 64 .blocksareclusters", 64));
}

}  // namespace
}  // namespace cuguard::twin
