// cuguard inside GoogleTest.

#include <fmt/format.h>

#include "harness.hpp"
#include "text/strings.hpp"

namespace cuguard::test {
namespace {

const std::string kSuite = kBuild + "/tests/checked_suite";
const std::string kSuiteSource = "tests/programs/checked_suite.cpp";

class GoogleTest : public System, public testing::WithParamInterface<Device> {
 protected:
  void SetUp() override { SKIP_WITHOUT(GetParam()); }

  Result run_suite(const Words& arguments, const std::string& options = "") const {
    return run(Words{"env",
                     fmt::format("CUGUARD_OPTIONS={} simulate={}", options,
                                 GetParam() == Device::simulated),
                     kSuite} +
               arguments);
  }
};

TEST_P(GoogleTest, FailsExactlyTheFaultyTestsEveryTime) {
  for (const Result& result :
       {run_suite({"--gtest_repeat=2"}),
        cuguard(flags_for(GetParam()) + Words{kSuite, "--gtest_repeat=2"})}) {
    std::size_t started = 0;
    std::string_view running;
    for (const std::string_view line : split(result.out, "\n")) {
      if (line.starts_with("[ RUN ")) running = line;
      if (running.empty() ||
          !(line.starts_with("[       OK ]") || line.starts_with("[  FAILED  ]"))) {
        continue;
      }
      EXPECT_EQ(contains(line, "FAILED"), contains(running, "Fails")) << running << "\n"
                                                                      << result.out;
      running = {};
      ++started;
    }
    EXPECT_EQ(started, 2 * 25U);
    EXPECT_EQ(result.status, 1);
  }
}

TEST_P(GoogleTest, PointsAtTheUsersLine) {
  const Result result = run_suite({"--gtest_filter=Plain.*"});
  EXPECT_TRUE(has(result.out, fmt::format("{}:{}: Failure", kSuiteSource,
                                          marked_line(kSuiteSource, "allocate"))));
  EXPECT_TRUE(has(result.out, fmt::format("{}:{}: Failure", kSuiteSource,
                                          marked_line(kSuiteSource, "double-free"))));
  EXPECT_TRUE(has(result.out, "fix: release it with cudaFree"));
  EXPECT_TRUE(has(result.err, "2 errors, including 1 leak"));
}

TEST_P(GoogleTest, PassesASuiteWhoseFindingsAreExpectedOrSuppressed) {
  const Result clean = run_suite({"--gtest_filter=-*Fails*"});
  EXPECT_EQ(clean.status, 0) << clean.out << clean.err;
  write("known.supp", "leak:LeakFails\n");
  EXPECT_EQ(run_suite({"--gtest_filter=Plain.LeakFails"}, "suppressions=known.supp").status, 0);
}

TEST_P(GoogleTest, PrintsNothingTwice) {
  const Result result = run_suite({"--gtest_filter=Plain.*"});
  EXPECT_TRUE(has(result.out, "error: double-free"));
  EXPECT_FALSE(has(result.err, "error: "));
  EXPECT_TRUE(has(result.err, "printed above, with the tests: 2 findings"));
  run_suite({"--gtest_filter=Plain.*"}, "log-file=log");
  EXPECT_TRUE(has(read("log"), "error: double-free"));
}

TEST_P(GoogleTest, KeepsTheFailedLineWhenItIsBrief) {
  EXPECT_TRUE(has(run_suite({"--gtest_filter=Plain.*", "--gtest_brief=1"}).out,
                  "[  FAILED  ] Plain.LeakFails"));
}

TEST_P(GoogleTest, GivesOneLineToTheLeaksOfATestThatHasFailed) {
  const Result result = run_suite({"--gtest_filter=EarlyEnd.*"});
  EXPECT_TRUE(
      has(result.out, "the failed test also leaked what it made here, and at 1 more place\n"));
  EXPECT_FALSE(has(result.out + result.err, "error: leak"));
  EXPECT_EQ(result.status, 1);
}

TEST_P(GoogleTest, TakesBackALeakThatIsReleasedLater) {
  const Result result = run_suite({"--gtest_filter=StaticCache.UnmarkedFails"});
  EXPECT_TRUE(has(result.out, "cuguard::KeepUntilExit"));
  EXPECT_TRUE(has(result.err, "taken back"));
  EXPECT_TRUE(has(result.err, "cuguard.keep_until_exit()"));
  EXPECT_TRUE(has(result.err, "no errors, no leaks"));
}

TEST_P(GoogleTest, NeedsNoMarkOnACacheWhenOnlyWhatIsLostCounts) {
  const Result caches = run_suite({"--gtest_filter=StaticCache.*"}, "leak-check=lost");
  EXPECT_EQ(caches.status, 0) << caches.out << caches.err;
  for (const char* test : {"Plain.LeakFails", "Assertions.NoLeakFails", "Rmm.LeakFails"}) {
    const Result result = run_suite({fmt::format("--gtest_filter={}", test)}, "leak-check=lost");
    EXPECT_TRUE(has(result.out, "lost: nothing points to it")) << test;
  }
  EXPECT_TRUE(has(run_suite({"--gtest_filter=StaticCache.UnmarkedFails"}, "host-heap").out,
                  "still reachable from the global"));
}

INSTANTIATE_TEST_SUITE_P(Simulated, GoogleTest, testing::Values(Device::simulated));
INSTANTIATE_TEST_SUITE_P(Gpu, GoogleTest, testing::Values(Device::gpu));

}  // namespace
}  // namespace cuguard::test
