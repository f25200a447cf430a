#include <gtest/gtest.h>

#include "twins.hpp"

namespace cuguard::twin {
namespace {

// Whether a store into an array of that size is checked, at the offset that the code leaves in %u.
bool is_checked(const std::string& code, std::uint64_t size,
                std::string_view store = "st.shared.b8") {
  const std::string body = fmt::format(R"(.reg .b32 %any, %start, %at; ld.param.u32 %any, [n]; {}
      mov.u32 %start, row; add.s32 %at, %start, %u; {} [%at], 0; END:)",
                                       code, store);
  return !checks_of(body, fmt::format(".shared .align 4 .b8 row[{}];", size)).empty();
}

TEST(ProofsForAnyLaunch, SpareTheCheckOnlyIfTheArrayHasRoomForEveryThread) {
  const std::string copy = "mov.u32 %u, %t;";
  for (const auto& [code, room] : std::map<std::string, std::uint64_t>{
           {copy, 1024},
           {"mov.u32 %u, %laneid;", 32},
           {"mad.lo.s32 %u, %t, 3, 5;", 3075},
           {"shl.b32 %v, %t, 3; or.b32 %u, %v, 4;", 8189},
           {"sub.s32 %u, 1030, %t;", 1031},
           {"shr.s32 %u, %t, 5;", 32},
           {"shr.u32 %u, %any, 24;", 256},
           {"and.b32 %u, %any, 15;", 16},
           {"ld.param.u8 %u, [n];", 256},
           {"cvt.u32.u16 %u, %any;", 65536},
           {"cvt.u32.u64 %u, %i;", 4093},
           {"setp.gt.s32 %p, %t, 63; @%p bra END;" + copy, 64},
           {"setp.lt.u32 %p, %t, 63; @!%p bra END;" + copy, 63},
           {"cvt.u64.u32 %r0, %t; setp.ge.u64 %p, %r0, 20; @%p bra END;" + copy, 20},
           {"cvt.u32.u8 %v, %t; setp.ge.u32 %p, %v, 20; @%p bra END;" + copy, 788},
           {"setp.ne.s32 %p, %t, 7; @%p bra END;" + copy, 8},
           {"setp.le.s32 %p, %t, 9; @%p bra THEN; bra END; THEN:" + copy, 10}}) {
    EXPECT_FALSE(is_checked(code, room)) << code;
    EXPECT_TRUE(is_checked(code, room - 1)) << code;
  }
}

TEST(ProofsForAnyLaunch, KeepTheCheckOfAnOffsetThatMayBeNegativeOrAnything) {
  for (const char* code :
       {"add.s32 %u, %t, -1;", "ld.param.s8 %u, [n];", "shr.s32 %u, %any, 24;",
        "and.b32 %u, %any, -4;", "mov.u32 %u, 0; TOP: add.s32 %u, %u, 1; @%p bra TOP;",
        "mul.hi.u32 %u, %t, -1; @%p mov.u32 %u, %any;"}) {
    EXPECT_TRUE(is_checked(code, 4096)) << code;
  }
}

TEST(ProofsForAnyLaunch, CountEveryThreadThatCanComeToALabel) {
  const std::string test = "mov.u32 %u, %t; setp.gt.s32 %p, %t, 63; .reg .pred %q;";
  EXPECT_FALSE(is_checked(test + "@%p bra END; @%q bra L; L:", 64));
  EXPECT_TRUE(is_checked(test + "@%q bra L; @%p bra END; L:", 64));
  EXPECT_TRUE(is_checked(test + "@%p bra L; L:", 64));
  EXPECT_TRUE(is_checked(test + "@%q mov.pred %p, 0; @%p bra END;", 64));
  EXPECT_TRUE(is_checked(test + "T: .branchtargets L; @%q brx.idx %any, T; @%p bra END; L:", 64));
  const std::string store =
      "mov.u32 %v, tile; add.s32 %u, %v, %t; setp.gt.s32 %p, %t, 63;"
      "@%p bra END; L: st.shared.b8 [%u], 0; END:";
  EXPECT_EQ(checks_of(store), Lines{});
  EXPECT_EQ(checks_of(store + "@%p bra L;"), Lines{"tile: 0"});
}

TEST(ProofsForAnyLaunch, TakeAStatementsOwnGuardIntoAccount) {
  const std::string test = "mov.u32 %u, %t; setp.gt.s32 %p, %t, 63;";
  EXPECT_FALSE(is_checked(test, 64, "@!%p st.shared.b8"));
  EXPECT_TRUE(is_checked(test, 64, "@%p st.shared.b8"));
}

TEST(ProofsForAnyLaunch, LeaveAlignmentToBeChecked) {
  EXPECT_FALSE(is_checked("shl.b32 %u, %t, 2;", 8192, "st.shared.b32"));
  EXPECT_TRUE(is_checked("shl.b32 %u, %t, 1;", 8192, "st.shared.b32"));
  EXPECT_TRUE(is_checked("shl.b32 %u, %t, 3;", 8192, "st.shared.b64"));
}

TEST(ProofsForAnyLaunch, KnowAKernelsLimitOfThreads) {
  const auto checks_with = [](std::string_view limit) {
    const Twin twin = twin_from(fmt::format(R"(.version 8.0 .target sm_80 .shared .b8 row[64];
        .entry k() {} {{ .reg .b32 %t, %u, %v; mov.u32 %t, %tid.x; mov.u32 %u, row;
        add.s32 %v, %u, %t; st.shared.b8 [%v], 0; }})",
                                            limit));
    return twin.plan.checks.size();
  };
  EXPECT_EQ(checks_with(".maxntid 64, 1, 1"), 0U);
  EXPECT_EQ(checks_with(".maxntid 64, 2, 1"), 1U);
  EXPECT_EQ(checks_with(".reqntid 65"), 1U);
}

}  // namespace
}  // namespace cuguard::twin
