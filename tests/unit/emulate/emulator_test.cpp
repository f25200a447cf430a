// The emulator on PTX that nvcc would not write, or that goes wrong. Whole programs are in
// tests/scenarios, and the arithmetic is in tests/arithmetic.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cfenv>

#include "emulated_kernel.hpp"

namespace cuguard::emulate {
namespace {

// One kernel, with the address of 64 words in `out`, its thread's in `own` and its index in `t`.
class Emulator : public testing::Test {
 protected:
  Outcome run(const std::string& body, const Launch& launch = {}, const std::string& rest = "") {
    kernels_.emplace(std::vector{fmt::format(R"(.version 8.0
      .target sm_90
      {}
      .entry k(.param .b64 words) {{
        .reg .pred p; .reg .b32 t, a, b; .reg .b64 out, own, x;
        ld.param.b64 out, [words]; mov.u32 t, %tid.x; mad.wide.u32 own, t, 4, out;
        {}
      }})",
                                             rest, body)});
    words = kernels_->make<std::uint32_t>(64);
    return kernels_->launch("k", launch, words);
  }

  std::string refusal_of(const std::string& body, const std::string& rest = "") {
    try {
      run(body, {}, rest);
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

  const Launch warp{.block = {32, 1, 1}};
  std::span<std::uint32_t> words;

 private:
  std::optional<EmulatedKernels> kernels_;
};

TEST_F(Emulator, CountsEachInstructionForEachThreadThatReachesIt) {
  EXPECT_EQ(
      run("setp.lt.u32 p, t, 8; @p bra END; mov.u32 a, %laneid; END: ret;", warp).instructions,
      6U * 32 + 24);
}

TEST_F(Emulator, JoinsPathsWhereverTheirCodeIs) {
  run(R"(setp.lt.u32 p, t, 8; @p bra ASIDE;
         JOIN: activemask.b32 a; st.u32 [own], a; ret;
         ASIDE: bra JOIN;)",
      warp);
  EXPECT_EQ(words[0], kAllLanes);
}

TEST_F(Emulator, KeepsThoseWhoLeaveALoopWaitingForTheRest) {
  run(R"(mov.u32 b, 0; bra LOOP;
         AFTER: activemask.b32 a; st.u32 [own], a; ret;
         LOOP: setp.eq.u32 p, b, t; @p bra AFTER; add.u32 b, b, 1; bra LOOP;)",
      warp);
  EXPECT_EQ(words[0], kAllLanes);
}

TEST_F(Emulator, ReturnsToEachLanesOwnCall) {
  run(R"(setp.lt.u32 p, t, 8; @p bra OTHER;
         call (a), twice, (t); st.u32 [own], a; ret;
         OTHER: call (a), twice, (100); st.u32 [own], a;)",
      warp, ".func (.reg .b32 r) twice(.reg .b32 n) { bar.warp.sync -1; add.u32 r, n, n; }");
  EXPECT_EQ(words[7], 200U);
  EXPECT_EQ(words[8], 16U);
}

TEST_F(Emulator, SharesBlocksAmongCores) {
  run(R"(mov.u32 b, 0; MORE: red.global.add.u32 [out], 1; add.u32 b, b, 1; setp.lt.u32 p, b, 100; @p bra MORE;)",
      {.grid = {8, 4, 2}, .block = {8, 3, 2}, .cores = 4});
  EXPECT_EQ(words[0], 64U * 48 * 100);
}

TEST_F(Emulator, LetsABlockWaitForALaterOne) {
  const Outcome outcome = run(R"(red.global.add.u32 [out], 1;
                                 WAIT: ld.volatile.global.u32 a, [out]; setp.lt.u32 p, a, 5; @p bra WAIT;)",
                              {.grid = {5, 1, 1}});
  EXPECT_EQ(outcome.cause, "");
}

TEST_F(Emulator, FaultsAsHardwareDoes) {
  const std::vector<std::pair<std::string, Ending>> bodies{
      {"st.global.u32 [out + 252], 1;", Ending::finished},
      {"st.global.u32 [out + 256], 1;", Ending::illegal_address},
      {"ld.u32 a, [0];", Ending::illegal_address},
      {"ld.global.v2.u32 {a, b}, [out + 4];", Ending::misaligned_address},
      {".shared .b32 s[4]; st.shared.u32 [s + 16], 1;", Ending::finished},
      {".shared .b32 s[4]; st.shared.u32 [s + 128], 1;", Ending::illegal_address},
      {".shared .b32 s; cvta.shared.u64 x, s; ld.global.u32 a, [x];", Ending::illegal_address},
      {".local .b32 l; st.local.u32 [l + 1000000], 1;", Ending::illegal_address},
      {".local .b32 l; cvta.local.u64 x, l; atom.add.u32 a, [x], 1;", Ending::trap},
      {"cvta.param.u64 x, words; st.u32 [x], 1;", Ending::illegal_address},
      {"alloca.u64 x, 1000000;", Ending::illegal_address},
      {"call out, ();", Ending::bad_call},
      {"trap;", Ending::trap},
      {"AGAIN: bra AGAIN;", Ending::endless}};
  for (const auto& [body, ending] : bodies) {
    EXPECT_EQ(run(body, {.patience = 1000}).ending, ending) << body;
  }
}

TEST_F(Emulator, EndsARecursionThatDoesNot) {
  EXPECT_EQ(run("call f;", {}, ".func f() { .local .b8 l[512]; call f; }").cause,
            "thread (0, 0, 0) of block (0, 0, 0) overflows its stack");
}

TEST_F(Emulator, NamesWhatItDoesNotModel) {
  EXPECT_EQ(refusal_of("ldmatrix.sync.aligned.m8n8.x1.b16 {a}, [out];"),
            "ldmatrix.sync.aligned.m8n8.x1.b16");
  EXPECT_EQ(refusal_of("mov.u32 a, %envreg1;"), "%envreg1");
  EXPECT_EQ(refusal_of("barrier.cluster.arrive;"), "barrier.cluster.arrive");
  EXPECT_EQ(refusal_of("and.sat.b32 a, a, b;"), "and.sat.b32");
  EXPECT_EQ(refusal_of("call far;", ".extern .func far();"), "a call of far");
}

TEST_F(Emulator, GivesUpOnAFunctionBehindAPointerOnlyWhenItIsCalled) {
  const std::string functions = ".func good() {} .func bad() { .reg .b32 r; mov.u32 r, %pm0; }";
  EXPECT_EQ(run("mov.u64 x, good; call x;", {}, functions).ending, Ending::finished);
  EXPECT_EQ(run("mov.u64 x, bad; call x;", {}, functions).cause, "%pm0");
}

TEST_F(Emulator, ReadsEveryKindOfInitializer) {
  run(R"(ld.global.u64 x, [pointer]; ld.u32 a, [x]; st.u32 [out], a;
         ld.const.u32 a, [reals + 4]; st.u32 [out + 4], a;
         ld.global.u8 a, [bytes]; ld.global.u8 b, [pointer]; sub.u32 a, a, b; st.u32 [out + 8], a;)",
      {}, R"(.global .s32 numbers[] = {1, -2 * 3}; .global .u64 pointer = generic(numbers) + 4;
             .const .f32 reals[2] = {0f3F800000, -0.5}; .global .u8 bytes[1] = {0xFF(generic(numbers) + 5)};)");
  EXPECT_EQ(std::vector(words.begin(), words.begin() + 3), (std::vector{-6U, 0xbf000000U, 1U}));
}

TEST_F(Emulator, CopiesAsynchronouslyAndFillsWithZeros) {
  run(R"(.shared .align 16 .b32 s[4]; st.v4.u32 [out], {1, 2, 3, 4}; st.shared.u32 [s + 8], 9;
         cp.async.ca.shared.global [s], [out], 16, 8; cp.async.wait_all;
         ld.shared.v2.u32 {a, b}, [s]; st.u32 [out + 16], b; ld.shared.u32 a, [s + 8]; st.u32 [out], a;)");
  EXPECT_EQ(words[4], 2U);
  EXPECT_EQ(words[0], 0U);
}

TEST_F(Emulator, RoundsAsThePtxSaysWhateverTheProgramHasChosen) {
  std::fesetround(FE_UPWARD);
  run("add.f32 a, 0f3F800000, 0f30000000; st.u32 [out], a;");
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(words[0], 0x3f800000U);
}

TEST_F(Emulator, LinksUnitsAndPrefersWhatIsNotWeak) {
  const std::string head = ".version 8.0 .target sm_90 ";
  EmulatedKernels kernels(
      {head + R"(.weak .func (.reg .b32 r) f() { mov.u32 r, 1; } .global .u32 own = 10;
                                     .entry k(.param .b64 p) { .reg .b32 a, b; .reg .b64 x; call (a), f;
                                       ld.u32 b, [own]; add.u32 a, a, b; ld.param.b64 x, [p]; st.u32 [x], a; })",
       head + ".global .u32 own = 200; .visible .func (.reg .b32 r) f() { ld.u32 r, [own]; }"});
  const auto result = kernels.make<std::uint32_t>(1);
  kernels.launch("k", {}, result);
  EXPECT_EQ(result[0], 210U);
}

}  // namespace
}  // namespace cuguard::emulate
