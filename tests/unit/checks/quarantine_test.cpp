#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using Quarantine = Checked;

constexpr std::uint64_t kMiB = 1 << 20;

TEST_F(Quarantine, KeepsAFreedAddressFromANewOwner) {
  for (const std::uint64_t size : {std::uint64_t{8}, 100 * kMiB}) {
    const std::uint64_t block = allocate(size);
    free(block);
    EXPECT_NE(allocate(size), block);
    EXPECT_EQ(driver.blocks.at(block).is_reservation, size != 8);
  }
}

TEST_F(Quarantine, HoldsNothingWhenPassive) {
  start(kPassive);
  free(allocate(8));
  EXPECT_TRUE(driver.blocks.empty());
}

TEST_F(Quarantine, AStaleFreeIsFoundWhileItsBlockLeaves) {
  start({.quarantine_bytes = 2 * kMiB});
  const std::uint64_t first = allocate(8);
  driver.blocks[first + 512].size = 2 * kMiB - 512;  // The rest of its page.
  const std::uint64_t second = allocate(8);
  free(first);
  driver.while_releasing = [&] { EXPECT_EQ(free(first), status::invalid_value); };
  free(second);
  EXPECT_EQ(kinds(), Texts{"double-free"});
  EXPECT_FALSE(driver.blocks.contains(first));
}

TEST_F(Quarantine, IsGivenUpBeforeAnAllocationFails) {
  driver.capacity = 8 * kMiB;
  free(allocate(6 * kMiB));
  const std::uint64_t block = allocate(3 * kMiB);
  EXPECT_GT(driver.blocks.at(block).size, 3 * kMiB) << "it has its red zone all the same";
}

TEST_F(Quarantine, BothOfTwoThreadsThatRunOutOfMemoryTogetherTryAgain) {
  driver.capacity = 8 * kMiB;
  free(allocate(8 * kMiB));
  std::function<void()> other_thread = [&] { EXPECT_NE(allocate(2 * kMiB), 0U); };
  events::Allocate request{{&resources::device_memory, 2 * kMiB}};
  const auto forward = [&] {
    const Status status = driver.allocate(request.size, request.address);
    FakeDriver::interrupt(other_thread);
    return status;
  };
  EXPECT_EQ(submit(request, forward), status::success);
}

TEST_F(Quarantine, IsEmptiedWithItsOwnContextOnly) {
  free(allocate(8));
  end_context(2);
  EXPECT_EQ(driver.blocks.size(), 1U);
  end_context(1);
  EXPECT_TRUE(driver.blocks.empty());
}

}  // namespace
}  // namespace cuguard::test
