// GoogleTest assertions over a block of code, for tests that link cuguard::gtest.
//
//   EXPECT_CUDA_NO_LEAK({ Model model; model.run(); });
//   EXPECT_CUDA_NO_ALLOCATION(model.step());
//   EXPECT_CUDA_PEAK_BELOW(64 << 20, model.step());
//   EXPECT_CUDA_FINDING("double-free", release_twice());
//
// Each has an ASSERT_ twin. They fail in a process that is not being checked: nothing was measured.
#pragma once

#include <gtest/gtest.h>

#include <cuguard/cuguard.hpp>

namespace cuguard {
namespace gtest {

inline ::testing::AssertionResult verdict(bool holds, const std::string& otherwise) {
  if (cuguard_is_active() == 0) {
    return ::testing::AssertionFailure()
           << "cuguard is not loaded: link the test with cuguard::gtest";
  }
  return holds ? ::testing::AssertionSuccess() : ::testing::AssertionFailure() << otherwise;
}

class LeakCheck {
 public:
  ::testing::AssertionResult result() const {
    const Checkpoint claim;
    start_.claim_leaks();
    std::string leaks;
    for (const Problem& leak : claim.errors()) leaks += leak.text;
    // They are this assertion's to report, and not the end of the test's as well.
    claim.expect("leak");
    return verdict(leaks.empty(), leaks);
  }

 private:
  Checkpoint start_;
};

class AllocationCheck {
 public:
  ::testing::AssertionResult result() const {
    const std::uint64_t count = start_.growth().allocations;
    return verdict(count == 0,
                   "expected no CUDA allocation, but there were " + std::to_string(count));
  }

 private:
  Checkpoint start_;
};

class PeakCheck {
 public:
  explicit PeakCheck(std::uint64_t limit) : limit_(limit) {}

  ::testing::AssertionResult result() const {
    return verdict(peak_.bytes() < limit_, "expected device memory to rise by less than " +
                                               std::to_string(limit_) + " bytes, but it rose by " +
                                               std::to_string(peak_.bytes()));
  }

 private:
  std::uint64_t limit_;
  Peak peak_;
};

class FindingCheck {
 public:
  explicit FindingCheck(std::string kind) : kind_(std::move(kind)) {}

  ::testing::AssertionResult result() const {
    if (kind_ == "leak") start_.claim_leaks();
    return verdict(start_.expect(kind_) != 0,
                   "expected a finding of kind " + kind_ + ", but there was none");
  }

 private:
  std::string kind_;
  Checkpoint start_;
};

}  // namespace gtest
}  // namespace cuguard

// The block runs in a lambda, so that its own variables are gone when it is judged.
#define CUGUARD_ASSERTION_(fail, Check, argument, ...)          \
  GTEST_AMBIGUOUS_ELSE_BLOCKER_                                 \
  if (const ::testing::AssertionResult cuguard_result_ = [&] {  \
        const ::cuguard::gtest::Check cuguard_check_{argument}; \
        [&]() __attribute__((noinline)) { __VA_ARGS__; }        \
        ();                                                     \
        ::cuguard::wipe_dead_frames();                          \
        return cuguard_check_.result();                         \
      }()) {                                                    \
  } else                                                        \
    fail(cuguard_result_.message())

// clang-format off
#define EXPECT_CUDA_NO_LEAK(...) CUGUARD_ASSERTION_(GTEST_NONFATAL_FAILURE_, LeakCheck, , __VA_ARGS__)
#define ASSERT_CUDA_NO_LEAK(...) CUGUARD_ASSERTION_(GTEST_FATAL_FAILURE_, LeakCheck, , __VA_ARGS__)
#define EXPECT_CUDA_NO_ALLOCATION(...) CUGUARD_ASSERTION_(GTEST_NONFATAL_FAILURE_, AllocationCheck, , __VA_ARGS__)
#define ASSERT_CUDA_NO_ALLOCATION(...) CUGUARD_ASSERTION_(GTEST_FATAL_FAILURE_, AllocationCheck, , __VA_ARGS__)
#define EXPECT_CUDA_PEAK_BELOW(bytes, ...) CUGUARD_ASSERTION_(GTEST_NONFATAL_FAILURE_, PeakCheck, static_cast<std::uint64_t>(bytes), __VA_ARGS__)
#define ASSERT_CUDA_PEAK_BELOW(bytes, ...) CUGUARD_ASSERTION_(GTEST_FATAL_FAILURE_, PeakCheck, static_cast<std::uint64_t>(bytes), __VA_ARGS__)
#define EXPECT_CUDA_FINDING(kind, ...) CUGUARD_ASSERTION_(GTEST_NONFATAL_FAILURE_, FindingCheck, kind, __VA_ARGS__)
#define ASSERT_CUDA_FINDING(kind, ...) CUGUARD_ASSERTION_(GTEST_FATAL_FAILURE_, FindingCheck, kind, __VA_ARGS__)
// clang-format on
