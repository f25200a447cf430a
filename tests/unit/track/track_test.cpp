#include <gtest/gtest.h>

#include "fake_memory.hpp"
#include "track/kernel.hpp"
#include "track/page_filter.hpp"
#include "track/quarantine.hpp"
#include "track/red_zone.hpp"

namespace cuguard::test {
namespace {

using namespace track;

TEST(Kernels, KnowPointersOnlyWhenTheSignatureFitsTheLayout) {
  EXPECT_TRUE(Kernel("_Z4fillPfi", {{0, 8}, {8, 4}}).parameters[0].is_pointer);
  EXPECT_FALSE(Kernel("_Z4fillPfi", {{0, 8}}).parameters[0].is_pointer);
  EXPECT_FALSE(Kernel("fill", {{0, 8}}).parameters[0].is_pointer);
}

TEST(ZoneSizes, NeverCostAnotherPage) {
  EXPECT_EQ(zone_size(400, false), 624);
  EXPECT_EQ(zone_size(4096, true), 4096);
  EXPECT_EQ(zone_size(kDevicePage, false), 0);
  EXPECT_EQ(zone_size(3 * kDevicePage - 8, false), 8);
  EXPECT_EQ(zone_waste(kDevicePage / 2, 512), kDevicePage / 2);
}

TEST(Quarantines, ChargeScatteredBlocksForTheirWholePages) {
  FakeMemory memory;
  Quarantine quarantine(4 * kDevicePage);
  for (std::uint64_t i = 0; i < 100; ++i) {
    EXPECT_TRUE(quarantine.add({memory.add(kDevice + i * 512, 8)}).empty());
  }
  for (std::uint64_t i = 1; i < 4; ++i) {
    EXPECT_TRUE(quarantine.add({memory.add(kDevice + i * kDevicePage, 8)}).empty());
  }
  EXPECT_EQ(quarantine.add({memory.add(kDevice + 9 * kDevicePage, 8)}).size(), 100U);
  EXPECT_EQ(quarantine.charged_bytes(), 4 * kDevicePage);
}

TEST(Blocks, ForgetTheOldestFreedButNeverAHeldOne) {
  FakeMemory memory;
  for (std::uint64_t i = 0; i < kRemembered + 10; ++i) {
    const Item block = memory.add(kDevice + i * 512, 8);
    memory.free(block.address);
    if (i == 0) memory.tracker.blocks.set_state(block, State::held);
  }
  EXPECT_TRUE(memory.find(kDevice));
  EXPECT_FALSE(memory.find(kDevice + 512));
  EXPECT_EQ(memory.tracker.blocks.overlapping(0, UINT64_MAX).size(), kRemembered);
}

TEST(Blocks, GiveWayToANewOneOnlyWhereItLies) {
  FakeMemory memory;
  for (std::uint64_t i = 0; i < 5; ++i) memory.add(kDevice + i * 100, 100);
  memory.add(kDevice + 199, 201);
  std::vector<std::uint64_t> offsets;
  for (const Item* block : memory.tracker.blocks.overlapping(kDevice + 99, kDevice + 401)) {
    offsets.push_back(block->address - kDevice);
  }
  EXPECT_EQ(offsets, (std::vector<std::uint64_t>{0, 199, 400}));
  EXPECT_EQ(memory.read().header.live_bytes, 401U);
}

TEST(Blocks, AreForgottenIfAnyByteIsInTheRange) {
  FakeMemory memory;
  for (std::uint64_t i = 0; i < 5; ++i) memory.add(kDevice + i * 100, 100);
  memory.tracker.blocks.forget(kDevice + 100, kDevice + 200);
  EXPECT_TRUE(memory.find(kDevice + 99) && memory.find(kDevice + 200));
  memory.tracker.blocks.forget(kDevice + 99, kDevice + 301);
  EXPECT_EQ(memory.tracker.blocks.overlapping(0, UINT64_MAX).size(), 1U);
}

TEST(PageFilter, KnowsWhetherARangeTouchesAPage) {
  const auto filter = std::make_unique<PageFilter>();
  filter->add(kDevice + 70 * kDevicePage, 1);
  EXPECT_FALSE(filter->may_overlap(kDevice, 70 * kDevicePage));
  EXPECT_TRUE(filter->may_overlap(kDevice, 70 * kDevicePage + 1));
  EXPECT_TRUE(filter->may_overlap(kDevice + 71 * kDevicePage - 1, UINT64_MAX));
  EXPECT_FALSE(filter->may_overlap(kDevice + 71 * kDevicePage, UINT64_MAX));
}

}  // namespace
}  // namespace cuguard::test
