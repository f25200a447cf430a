// cuguard inside other tools: GoogleTest and the Python frameworks.

#include <fmt/core.h>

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

class Frameworks : public System, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT(Device::gpu);
    const std::string probe =
        "import importlib.util as u; exit(not all(map(u.find_spec, ['torchvision', 'jax', 'cupy', "
        "'triton'])))";
    if (run({"python3", "-c", probe}).status != 0) {
      GTEST_SKIP() << "needs PyTorch, JAX, CuPy and Triton";
    }
  }

  static Words program(const std::string& name) {
    const auto parts = split(name, " ");
    return {"python3", fmt::format("{}/tests/frameworks/{}.py", kSource, parts[0]),
            std::string(parts[1])};
  }
};

TEST_P(Frameworks, GiveTheSameResultsAndNoError) {
  Background native(program(GetParam()), folder);
  const Report report = check(program(GetParam()), {}, Device::gpu);
  EXPECT_EQ(report.kinds(), Words{}) << report.err;
  EXPECT_EQ(report.status, 0);
  EXPECT_EQ(report.out, native.finish().out);
  EXPECT_FALSE(report.of_kind("cached").empty());
}

INSTANTIATE_TEST_SUITE_P(
    Gpu, Frameworks,
    testing::Values("torch_programs resnet", "torch_programs transformer",
                    "torch_programs data_loader", "torch_programs compiled",
                    "torch_programs cuda_graph", "torch_programs expandable_segments",
                    "torch_programs profiler", "torch_programs libraries",
                    "torch_programs async_graph", "torch_programs side_streams",
                    "other_programs cupy_streams", "torch_programs faulthandler_survives",
                    "other_programs cupy_libraries", "other_programs jax_training",
                    "other_programs cupy_maths", "triton_programs products"));

using GpuFrameworkBugs = Frameworks;

TEST_F(GpuFrameworkBugs, AKeptOutputIsGrowthAtItsPythonLine) {
  const std::string file = "tests/frameworks/torch_programs.py";
  const Report report = check(program("torch_programs keeps_outputs"), {}, Device::gpu);
  ASSERT_EQ(report.of_kind("growth").size(), 1U) << report.err;
  EXPECT_TRUE(report.of_kind("growth")[0].passes(file, marked_line(file, "growth")));
}

TEST_F(GpuFrameworkBugs, AProductThatDoesNotWaitForItsInputIsARace) {
  const std::string file = "tests/frameworks/torch_programs.py";
  const Report report = check(program("torch_programs forgets_to_wait"), {}, Device::gpu);
  ASSERT_EQ(report.kinds(), Words{"stream-race"}) << report.err;
  EXPECT_TRUE(report.findings[0].passes(file, marked_line(file, "stream-race"))) << report.err;
  EXPECT_TRUE(report.findings[0].passes(file, marked_line(file, "raced"), "raced_with"));
}

TEST_F(GpuFrameworkBugs, ATritonKernelIsCheckedFromItsCubin) {
  const std::string file = "tests/frameworks/triton_programs.py";
  EXPECT_EQ(check(program("triton_programs add"), {}, Device::gpu).status, 0);
  const Report report = check(program("triton_programs add_too_many"), {}, Device::gpu);
  // It reads the element too, which is the same bug.
  ASSERT_EQ(report.kinds(), Words{"buffer-overrun"}) << report.err;
  EXPECT_TRUE(report.findings[0].passes(file, marked_line(file, "overrun"))) << report.err;
  EXPECT_TRUE(has(report.err, "by thread (116,0,0) of block (3,0,0)"));
}

TEST_F(GpuFrameworkBugs, RawAllocationsAreStillLeaks) {
  EXPECT_EQ(check(program("other_programs cupy_raw_leak"), {}, Device::gpu).kinds(), Words{"leak"});
  EXPECT_EQ(
      check(program("extension_leak " + kBuild + "/tests/libplugin_shared.so"), {}, Device::gpu)
          .kinds(),
      Words{"leak"});
}

}  // namespace
}  // namespace cuguard::test
