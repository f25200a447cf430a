// Fails each GoogleTest test that leaks or misuses CUDA memory.
//
// cuguard::gtest compiles this file into the test program, so that it is built with the program's
// own GoogleTest, and no linker can leave it out.

#include <gtest/gtest.h>

#include <cuguard/cuguard.hpp>

namespace cuguard {
namespace gtest {

class Listener : public ::testing::EmptyTestEventListener {
 public:
  // The fixture is made after this, and destroyed before OnTestEnd.
  void OnTestStart(const ::testing::TestInfo& /*test*/) override { start_ = Checkpoint(); }

  void OnTestEnd(const ::testing::TestInfo& test) override {
    wipe_dead_frames();
    judge(test);
  }

 private:
  __attribute__((noinline)) void judge(const ::testing::TestInfo& test) const {
    start_.claim_leaks();
    // An assertion that fails often returns before the test's own clean-up.
    const bool has_failed = test.result()->Failed();
    std::vector<Problem> leaks;
    for (const Problem& problem : start_.errors()) {
      if (has_failed && problem.kind == "leak") {
        leaks.push_back(problem);
      } else {
        fail(test, problem, problem.text);
      }
    }
    if (!leaks.empty()) {
      fail(test, leaks[0],
           "cuguard: the failed test also leaked what it made here" +
               (leaks.size() > 1 ? ", and at " + std::to_string(leaks.size() - 1) + " more place" +
                                       (leaks.size() > 2 ? "s" : "")
                                 : ""));
      start_.expect("leak");
    }
    start_.mark_shown();
  }

  static void fail(const ::testing::TestInfo& test, const Problem& problem,
                   const std::string& text) {
    const bool has_place = problem.line != 0;
    GTEST_MESSAGE_AT_(has_place ? problem.file.c_str() : test.file(),
                      has_place ? problem.line : test.line(), text.c_str(),
                      ::testing::TestPartResult::kNonFatalFailure);
  }

  Checkpoint start_;
};

// Listeners hear of a test's end from the last to the first, and printers must hear of it after
// ours. InitGoogleTest and main may still add printers, as for --gtest_brief.
class Installer : public ::testing::EmptyTestEventListener {
 public:
  // Several libraries of one program may each have a copy of this file.
  static bool install() {
    static const bool is_installed = [] {
      ::testing::UnitTest::GetInstance()->listeners().Append(new Installer());
#if GTEST_HAS_DEATH_TEST
      cuguard_set_exemption([] { return ::testing::internal::InDeathTestChild() ? 1 : 0; });
#endif
      return true;
    }();
    return is_installed;
  }

  void OnTestProgramStart(const ::testing::UnitTest& /*tests*/) override {
    if (!has_added_) ::testing::UnitTest::GetInstance()->listeners().Append(new Listener());
    has_added_ = true;
  }

 private:
  bool has_added_ = false;
};

static const bool kIsInstalled = Installer::install();

}  // namespace gtest
}  // namespace cuguard
