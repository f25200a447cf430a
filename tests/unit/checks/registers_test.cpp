#include "checks/twins/registers.hpp"

#include <gtest/gtest.h>

namespace cuguard::checks {
namespace {

TEST(Registers, AreLimitedToWhatKeepsTheWarps) {
  EXPECT_EQ(most_registers_like(10), 32U);
  EXPECT_EQ(most_registers_like(33), 40U);
  EXPECT_EQ(most_registers_like(64), 64U);
  EXPECT_EQ(most_registers_like(97), 128U);
  EXPECT_EQ(most_registers_like(255), 255U);
}

TEST(Registers, AreRaisedOnlyForATwinThatSpillsAndStillFits) {
  const auto more = [](unsigned registers, unsigned most_threads, unsigned spilled) {
    return more_registers_for(
        {.local_bytes = 100 + spilled},
        {.registers = registers, .most_threads = most_threads, .local_bytes = 100});
  };
  EXPECT_EQ(more(30, 1024, 16), 40U);
  EXPECT_EQ(more(30, 1024, 8), std::nullopt);
  EXPECT_EQ(more(64, 1024, 16), std::nullopt);
  EXPECT_EQ(more(64, 256, 16), 72U);
  EXPECT_EQ(more(255, 128, 16), std::nullopt);
}

}  // namespace
}  // namespace cuguard::checks
