#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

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

TEST(Intervals, SpareTheCheckOnlyIfTheArrayHasRoomForEveryThread) {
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
           {"cvt.u32.u8 %v, %t; setp.ge.u32 %p, %v, 20; @%p bra END;" + copy, 1024},
           {"setp.ne.s32 %p, %t, 7; @%p bra END;" + copy, 8},
           {"setp.le.s32 %p, %t, 9; @%p bra THEN; bra END; THEN:" + copy, 10}}) {
    EXPECT_FALSE(is_checked(code, room)) << code;
    EXPECT_TRUE(is_checked(code, room - 1)) << code;
  }
}

TEST(Intervals, KeepTheCheckOfAnOffsetThatMayBeNegativeOrAnything) {
  for (const char* code :
       {"add.s32 %u, %t, -1;", "ld.param.s8 %u, [n];", "shr.s32 %u, %any, 24;",
        "and.b32 %u, %any, -4;", "mov.u32 %u, 0; TOP: add.s32 %u, %u, 1; @%p bra TOP;",
        "mul.hi.u32 %u, %t, -1; @%p mov.u32 %u, %any;"}) {
    EXPECT_TRUE(is_checked(code, 4096)) << code;
  }
}

TEST(Intervals, CountEveryThreadThatCanComeToALabel) {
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

TEST(Intervals, TakeAStatementsOwnGuardIntoAccount) {
  const std::string test = "mov.u32 %u, %t; setp.gt.s32 %p, %t, 63;";
  EXPECT_FALSE(is_checked(test, 64, "@!%p st.shared.b8"));
  EXPECT_TRUE(is_checked(test, 64, "@%p st.shared.b8"));
}

TEST(Intervals, LeaveAlignmentToBeChecked) {
  EXPECT_FALSE(is_checked("shl.b32 %u, %t, 2;", 8192, "st.shared.b32"));
  EXPECT_TRUE(is_checked("shl.b32 %u, %t, 1;", 8192, "st.shared.b32"));
  EXPECT_TRUE(is_checked("shl.b32 %u, %t, 3;", 8192, "st.shared.b64"));
}

TEST(Intervals, KnowAKernelsLimitOfThreads) {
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

using Operation = std::uint32_t (*)(std::uint32_t, std::uint32_t);
// clang-format off
const std::map<std::string, Operation> kOperations{
    {"add.s32", [](std::uint32_t a, std::uint32_t b) { return a + b; }},
    {"sub.s32", [](std::uint32_t a, std::uint32_t b) { return a - b; }},
    {"mul.lo.s32", [](std::uint32_t a, std::uint32_t b) { return a * b; }},
    {"and.b32", [](std::uint32_t a, std::uint32_t b) { return a & b; }},
    {"or.b32", [](std::uint32_t a, std::uint32_t b) { return a | b; }},
    {"shl.b32", [](std::uint32_t a, std::uint32_t b) { return b < 32 ? a << b : 0; }},
    {"shr.u32", [](std::uint32_t a, std::uint32_t b) { return b < 32 ? a >> b : 0; }},
    {"shr.s32", [](std::uint32_t a, std::uint32_t b) {
       return static_cast<std::uint32_t>(static_cast<std::int32_t>(a) >> std::min(b, 31U)); }}};
// clang-format on

TEST(Intervals, NeverSpareTheCheckOfARandomOffsetThatSomeThreadHasOutsideTheArray) {
  EXPECT_TRUE(rc::check([] {
    const auto pick = [](int least, int end) {
      return *rc::gen::resize(100, rc::gen::inRange(least, end));
    };
    const int threads = pick(1, 1025);
    std::string code = fmt::format(
        "setp.ge.s32 %p, %t, {}; @%p bra END; .reg .b32 %s<8>; mov.u32 %s0, %t;", threads);
    // What each register holds in each thread.
    std::vector held(1, std::vector<std::uint32_t>(threads));
    std::iota(held[0].begin(), held[0].end(), 0);
    for (int made = 1, steps = pick(1, 6); made <= steps; ++made) {
      const auto& [opcode, operation] = *std::next(kOperations.begin(), pick(0, 8));
      const int other = pick(-2 * made, made), number = pick(-8, 32);
      code += fmt::format("{} %s{}, %s{}, {};", opcode, made, made - 1,
                          other >= 0 ? fmt::format("%s{}", other) : std::to_string(number));
      held.push_back(held.back());
      for (int thread = 0; thread < threads; ++thread) {
        held[made][thread] =
            operation(held[made][thread], other >= 0 ? held[other][thread] : number);
      }
    }
    code += fmt::format("mov.u32 %u, %s{};", held.size() - 1);
    const std::uint32_t highest = std::ranges::max(held.back());
    RC_LOG() << code;
    RC_ASSERT(highest == 0 || is_checked(code, std::min(highest, 1U << 24)));
  }));
}

}  // namespace
}  // namespace cuguard::twin
