// --host-heap, with each allocator and in awkward processes. tests/scenarios/heap.cu has the rules.

#include "harness.hpp"
#include "text/strings.hpp"

namespace cuguard::test {
namespace {

const std::string kHeapUser = kBuild + "/tests/heap_user";
const Words kOnlyLost{"--leak-check", "lost"};

class Allocators : public System,
                   public testing::WithParamInterface<std::tuple<std::string, Device>> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT(std::get<Device>(GetParam()));
    if (!run({"env", preload(), "true"}).err.empty()) GTEST_SKIP() << "needs " << preload();
  }

  static std::string preload() { return "LD_PRELOAD=" + std::get<std::string>(GetParam()); }

  Report use_heap(const Words& steps) const {
    return with_report(Words{"env", preload(), kLauncher, "--json", "report.json"} + kOnlyLost +
                       flags_for(std::get<Device>(GetParam())) + Words{kHeapUser} + steps);
  }
};

TEST_P(Allocators, KeepBlocksInEveryKindOfAllocation) {
  const Report report = use_heap({"keep"});
  ASSERT_EQ(report.findings.size(), 2U) << report.err;
  EXPECT_EQ(report.kinds(), Words{"leak"});
  EXPECT_EQ(report.findings[0].bytes, 1000U);
  EXPECT_EQ(report.findings[1].count, 11U);
  EXPECT_TRUE(report.findings[1].passes_mark("tests/programs/heap_user.cpp", "owner", "kept_by"));
  EXPECT_TRUE(has(report.err, "reachable from the global 'owners', through a heap block of 256 B"));
  EXPECT_EQ(reported("/findings/0/reachable"), "false");
  EXPECT_EQ(reported("/findings/1/reachable"), "true");
  EXPECT_EQ(reported("/findings/1/reached_from/variable"), "owners");
  EXPECT_EQ(reported("/summary/leaked_bytes"), "1000");
}

TEST_P(Allocators, GiveTheBoundsOfEveryKindOfAllocation) {
  const Report report = use_heap({"copy"});
  EXPECT_EQ(report.out, "11 11\n");
  EXPECT_EQ(report.status, 0) << report.err;
}

TEST_P(Allocators, FailAsTheyDoWithoutCuguard) {
  const Report report = use_heap({"out-of-memory"});
  EXPECT_EQ(report.out, "handled and thrown\n");
  EXPECT_EQ(report.status, 0) << report.err;
}

TEST_P(Allocators, LoseNothingWhileThreadsAreBusy) {
  const Report report = use_heap({"busy"});
  EXPECT_EQ(report.out, "0 interruptions, no child\n");
  EXPECT_EQ(reported("/summary/notices"), "[]");
  EXPECT_EQ(report.status, 0) << report.err;
}

const auto kAllocators = testing::Values("", "libjemalloc.so.2", "libtcmalloc_minimal.so.4");
INSTANTIATE_TEST_SUITE_P(Simulated, Allocators,
                         testing::Combine(kAllocators, testing::Values(Device::simulated)));
INSTANTIATE_TEST_SUITE_P(Gpu, Allocators,
                         testing::Combine(kAllocators, testing::Values(Device::gpu)));

using HostHeap = System;

TEST_F(HostHeap, IsMentionedOnceByAReportOfLeaksThatLacksIt) {
  const Report report = check({kHeapUser, "keep"});
  EXPECT_EQ(report.kinds(), (Words{"leak", "leak"}));
  EXPECT_EQ(split(report.err, "--host-heap").size(), 2U) << report.err;
  EXPECT_EQ(reported("/findings/0/reachable"), "null");
  EXPECT_FALSE(has(act({"free-twice"}).err, "--host-heap"));
  EXPECT_FALSE(has(check({kHeapUser, "keep"}, {"--host-heap"}).err, "--host-heap"));
}

TEST_F(HostHeap, IsKeptInASavedRunForEitherVerdict) {
  EXPECT_EQ(act({"leak", "8"}, {"--host-heap", "--save", "run"}).status, 23);
  const Result later = cuguard({"report", "run", "--leak-check", "lost"});
  EXPECT_TRUE(has(later.out, "reachable from the global 'last_block'"));
  EXPECT_TRUE(has(later.out, "no errors, no leaks, 1 reachable"));
  EXPECT_EQ(later.status, 0);
}

TEST_F(HostHeap, WorksWithoutTheLauncher) {
  const std::string options = "CUGUARD_OPTIONS=simulate leak-check=lost";
  EXPECT_EQ(run({"env", options, "LD_PRELOAD=" + kLibrary, kActor, "leak", "8"}).status, 0);
  EXPECT_EQ(run({"env", options, kActor + "_linked", "leak", "8", "leak", "9"}).status, 23);
}

TEST_F(HostHeap, AsksAddressSanitizerAboutCopies) {
  // The simulated device copies with memcpy, which the sanitizer would stop.
  const Words program{"env",
                      "ASAN_OPTIONS=verify_asan_link_order=0:replace_intrin=0:detect_leaks=0",
                      kHeapUser + "_asan"};
  for (const Words& options : {Words{}, kOnlyLost}) {
    const Report report = check(program + Words{"copy"}, options);
    EXPECT_EQ(report.out, "11 11\n") << report.err;
    EXPECT_EQ(report.status, 0);
  }
  EXPECT_EQ(check(program + Words{"keep"}, kOnlyLost).kinds(), Words{"leak"});
}

TEST_F(HostHeap, GivesLeakSanitizerNothingToReport) {
  const Report report = check({kHeapUser + "_asan", "table"}, {"--host-heap", "--leak-check=no"});
  EXPECT_EQ(report.status, 0) << report.err;
}

TEST_F(HostHeap, WorksBesideThreadSanitizer) {
  if (run({kHeapUser + "_tsan"}).status != 0) {
    GTEST_SKIP() << "this kernel's addresses are too random for it";
  }
  const Report report = check({kHeapUser + "_tsan", "keep", "thread"}, kOnlyLost);
  EXPECT_EQ(report.kinds(), Words{"leak"}) << report.err;
}

TEST_F(HostHeap, TracesAtAnExitFromASignalsHandlerButNotAtThatOfAVforkChild) {
  const Report report = check({kHeapUser, "table", "vfork", "keep"}, kOnlyLost);
  EXPECT_EQ(report.kinds(), Words{"leak"}) << report.err;
  EXPECT_TRUE(has(report.err, "lost: nothing"));
  const Report sudden = check({kHeapUser, "keep", "exit-in-handler"}, kOnlyLost);
  EXPECT_EQ(sudden.kinds(), Words{"leak"});
  EXPECT_TRUE(has(sudden.err, "so only what is lost there is called a leak"));
}

TEST_F(HostHeap, CallsNothingLostThatAnUnreadTableMayKeep) {
  const Report report = check({kHeapUser, "table", "exit-in-handler"}, kOnlyLost);
  EXPECT_EQ(report.status, 0);
  EXPECT_TRUE(has(report.err, "could not be read"));
  EXPECT_EQ(check({kHeapUser, "table", "keep", "exit-when-idle"}, kOnlyLost).kinds(),
            Words{"leak"});
}

TEST_F(HostHeap, NeedsPtraceOnlyForOtherThreads) {
  EXPECT_EQ(check({kHeapUser, "keep", "forbid-ptrace"}, kOnlyLost).kinds(), Words{"leak"});
  const Report report = check({kHeapUser, "keep", "thread", "forbid-ptrace"}, kOnlyLost);
  EXPECT_EQ(report.kinds(), (Words{"leak", "leak"}));
  EXPECT_TRUE(has(report.err, "ptrace is forbidden"));
  EXPECT_FALSE(has(report.err, "lost: "));
}

TEST_F(HostHeap, SaysSoIfItCannotSeeTheWholeHeap) {
  const Report own =
      check({kBuild + "/tests/own_allocator", kBuild + "/tests/libplugin_shared.so"}, kOnlyLost);
  EXPECT_TRUE(has(own.err, "a malloc of its own"));
  const std::string jemalloc = "LD_PRELOAD=libjemalloc.so.2";
  if (!run({"env", jemalloc, "true"}).err.empty()) GTEST_SKIP() << "needs jemalloc";
  const Result hidden = run(
      {"env", jemalloc, kLauncher, "--simulate", "--host-heap", kBuild + "/tests/hidden_owner"});
  EXPECT_TRUE(has(hidden.err, "in a way that is not followed"));
  EXPECT_FALSE(has(hidden.err, "lost: "));
}

}  // namespace
}  // namespace cuguard::test
