// The Python package, and its plugin for pytest.

#include "harness.hpp"
#include "text/strings.hpp"

namespace cuguard::test {
namespace {

class Pytest : public System {
 protected:
  void SetUp() override {
    if (run({kPython, "-c", "import xdist"}).status != 0) {
      GTEST_SKIP() << "needs what scripts/setup --tests installs";
    }
  }

  static Words suite(const Words& arguments) {
    return with_little_torch() + Words{"CUGUARD_OPTIONS=emulate"} + pytest(kPython) + arguments +
           Words{"--strict-markers", kSource + "/tests/programs/checked_suite.py"};
  }

  static void expect_exact_failures(const Result& result) {
    EXPECT_TRUE(has(result.out, " 5 failed, 5 passed in ")) << result.err;
    for (const std::string_view line : split(result.out, "\n")) {
      EXPECT_FALSE(contains(line, "PASSED") && contains(line, "_fails")) << line;
    }
    EXPECT_EQ(result.status, 1);
  }

  static constexpr const char* kPython = CUGUARD_PYTHON;
};

TEST_F(Pytest, FailsExactlyTheFaultyTestsWithTheirReports) {
  const Result result = run(suite({"--cuguard"}));
  expect_exact_failures(result);
  for (const char* text : {"321 B of device memory from cudaMalloc was never released",
                           "in Python, inside 'with cuguard.keep_until_exit():'",
                           "extension.launch_fill(tensor.address, 1001)",
                           "40 B in 1 tensor from PyTorch was left behind",
                           "rose by 4,000 B, and 3,999 B are allowed"}) {
    EXPECT_TRUE(has(result.out, text));
  }
  EXPECT_FALSE(has(result.err, "error: "));
}

TEST_F(Pytest, DoesTheSameUnderXdistAndUnderTheLauncher) {
  expect_exact_failures(run(suite({"--cuguard", "-n", "2"})));
  expect_exact_failures(cuguard(Words{"--emulate", "--"} + with_little_torch() + pytest(kPython) +
                                Words{"--cuguard", kSource + "/tests/programs/checked_suite.py"}));
}

TEST_F(Pytest, PassesWhenNoTestIsFaulty) {
  const Result result = run(suite({"--cuguard", "-k", "not fails"}));
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST_F(Pytest, DoesNothingWithoutTheFlag) {
  const Result result = run(suite({}));
  EXPECT_TRUE(has(result.out, " 10 passed in "));
  EXPECT_EQ(result.err, "");
}

TEST_F(Pytest, SaysWhatToDoIfThereIsNoLauncher) {
  Words command = suite({"--cuguard"});
  std::ranges::replace_if(
      command, [](const std::string& word) { return word.starts_with("PATH="); }, "PATH=/none");
  EXPECT_TRUE(has(run(command).err, "put the program cuguard on the PATH"));
}

}  // namespace
}  // namespace cuguard::test
