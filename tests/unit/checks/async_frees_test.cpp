#include "checks/program.hpp"

namespace cuguard::test {
namespace {

class AsyncFrees : public Checked {
 protected:
  std::uint64_t write_and_free(std::uint64_t size, std::uint64_t overrun) {
    const std::uint64_t block = allocate(size);
    launch(kFill, block);
    driver.write(block + size, overrun);
    submit(events::Release{block, Releaser::device_free, kStream},
           [&] { return driver.free(block); });
    return block;
  }
};

TEST_F(AsyncFrees, AreCheckedOnceTheWorkBeforeThemIsDone) {
  driver.running = {kStream};
  write_and_free(100, 0);
  write_and_free(100, 1);
  EXPECT_EQ(kinds(), Texts{});
  driver.running = {};
  tell(events::StreamIdle{kStream});
  EXPECT_EQ(kinds(), Texts{"buffer-overrun"});
  EXPECT_EQ(driver.syncs, 0);
}

TEST_F(AsyncFrees, HoldNoMoreThanTheQuarantineAllows) {
  start({.quarantine_bytes = 0});
  write_and_free(100, 0);
  EXPECT_TRUE(driver.blocks.empty());
}

TEST_F(AsyncFrees, WaitForASyncOfTheDeviceWithAnOldDriver) {
  start({.quarantine_bytes = 0});
  driver.unmet = {DriverNeed::last_look};
  write_and_free(100, 0);
  tell(events::StreamIdle{kStream});
  EXPECT_FALSE(driver.blocks.empty());
  tell(events::ContextIdle{});
  EXPECT_TRUE(driver.blocks.empty());
}

TEST_F(AsyncFrees, GiveWayToAnAllocationBesideAKernelThatNeverEnds) {
  driver.capacity = 4096;
  driver.running = {kStream + 1};
  write_and_free(3000, 0);
  EXPECT_NE(allocate(3000), 0U);
}

}  // namespace
}  // namespace cuguard::test
