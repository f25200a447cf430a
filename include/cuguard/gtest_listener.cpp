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
  // Several libraries of one program may each have a copy of this file.
  static bool install() {
    static const bool is_installed = [] {
      ::testing::UnitTest::GetInstance()->listeners().Append(new Listener());
#if GTEST_HAS_DEATH_TEST
      cuguard_set_exemption([] { return ::testing::internal::InDeathTestChild() ? 1 : 0; });
#endif
      return true;
    }();
    return is_installed;
  }

  // The fixture is made after this, and destroyed before OnTestEnd.
  void OnTestStart(const ::testing::TestInfo& /*test*/) override { start_ = Checkpoint(); }

  void OnTestEnd(const ::testing::TestInfo& test) override {
    start_.claim_leaks();
    for (const Problem& problem : start_.errors()) {
      const bool has_place = problem.line != 0;
      ADD_FAILURE_AT(has_place ? problem.file.c_str() : test.file(),
                     has_place ? problem.line : test.line())
          << problem.text;
    }
  }

 private:
  Checkpoint start_;
};

static const bool kIsInstalled = Listener::install();

}  // namespace gtest
}  // namespace cuguard
