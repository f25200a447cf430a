#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using ForcedFailures = Checked;

TEST_F(ForcedFailures, OnlyTheNthAllocationFails) {
  start({.failing_allocation = 2});
  EXPECT_NE(allocate(8), 0U);
  EXPECT_EQ(allocate(8), 0U);
  EXPECT_NE(allocate(8), 0U);
  EXPECT_NE(host.failed_at, 0U);
}

TEST_F(ForcedFailures, ASiteFailsOnce) {
  const StackId site = host.capture(nullptr);
  start({.failing_site = host.fingerprint(site)});
  EXPECT_NE(allocate(8), 0U);
  host.stack = site;
  EXPECT_EQ(allocate(8), 0U);
  EXPECT_NE(allocate(8), 0U);
}

TEST_F(ForcedFailures, TheProgramCanAskForOneAndTakeItBack) {
  tell(events::FailAllocation{1}, kHostCall);
  EXPECT_EQ(allocate(8), 0U);
  EXPECT_EQ(host.failed_at, 0U);
  tell(events::FailAllocation{1}, kHostCall);
  tell(events::FailAllocation{0}, kHostCall);
  EXPECT_NE(allocate(8), 0U);
}

}  // namespace
}  // namespace cuguard::test
