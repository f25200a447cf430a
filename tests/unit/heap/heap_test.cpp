#include "heap/heap.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

namespace cuguard::heap {
namespace {

constexpr std::uint64_t kBase = 0x5555'0000'0000;

Heap& the_heap() {
  static constinit Heap heap;
  return heap;
}

TEST(BlockTable, FindsWhatAMapFinds) {
  const auto table = std::make_unique<BlockTable>();
  std::map<std::uint64_t, std::uint64_t> model;
  std::mt19937_64 random(1);
  std::uint64_t next = kBase;
  for (int round = 0; round < 2000; ++round) {
    const std::uint64_t size =
        (std::uint64_t{1} << random() % (round % 50 == 0 ? 34 : 14)) + random() % 3 - 1;
    ASSERT_TRUE(table->add({next, size, 7}));
    model[next] = size;
    if (random() % 3 == 0) {
      EXPECT_EQ(table->release(next, 9).size, size);
      model[next] = 0;
    }
    next += (size + 8) / 8 * 8 - (size % 8 == 0 && size != 0 ? 8 : 0);
  }
  for (const auto& [start, size] : model) {
    for (const std::uint64_t address : {start, start + size / 2, start + size - 1, start + size}) {
      const auto after = model.upper_bound(address);
      const bool is_inside =
          after != model.begin() && address - std::prev(after)->first < std::prev(after)->second;
      ASSERT_EQ(table->find(address).value_or(HeapBlock{}).address,
                is_inside ? std::prev(after)->first : 0);
    }
  }
}

TEST(BlockTable, GrowsABlockIntoTheNextLevel) {
  const auto table = std::make_unique<BlockTable>();
  table->add({kBase, 505, 3});
  table->grow(kBase, 520);
  EXPECT_EQ(table->find(kBase + 519).value().allocated, 3U);
  EXPECT_EQ(table->release(kBase, 0).size, 520U);
  EXPECT_FALSE(table->find(kBase));
}

TEST(HeapMappings, AreCutWhereTheyAreUnmapped) {
  Heap& heap = the_heap();
  heap.mapped(kBase, 0x5000, 1);
  heap.mapped(kBase + 0x1000, 0x1000, 2);
  heap.unmapped(kBase + 0x2000, 1);
  EXPECT_EQ(heap.mappings.find(kBase + 0x1000).value().size, 0x2000U);
  EXPECT_FALSE(heap.mappings.find(kBase + 0x2fff));
  EXPECT_EQ(heap.mappings.find(kBase + 0x4fff).value().address, kBase + 0x3000);
}

TEST(HeapMappings, AreUnmappedBehindAHoleToo) {
  constexpr std::uint64_t kStart = 0x6000'0000'0000;
  constexpr std::uint64_t kVast = std::uint64_t{1} << 42;
  Heap& heap = the_heap();
  heap.mapped(kStart - 0x1000, 0x1000, 1);
  heap.mapped(kStart + kVast - 0x1000, 0x3000, 2);
  for (std::uint64_t size = 0x1000; size < kVast / 8; size *= 4) {
    heap.mapped(kStart + size + 0x1000, size, 3);
  }
  heap.unmapped(kStart, kVast);
  for (std::uint64_t size = 0x1000; size < kVast / 8; size *= 4) {
    EXPECT_FALSE(heap.mappings.find(kStart + size + 0x1000)) << size;
  }
  EXPECT_TRUE(heap.mappings.find(kStart - 1));
  EXPECT_FALSE(heap.mappings.find(kStart + kVast - 1));
  EXPECT_EQ(heap.mappings.find(kStart + kVast).value().size, 0x2000U);
}

TEST(HeapBlocks, AreClearedWhenNewAndUntouchedWhenFreed) {
  alignas(4096) static std::array<std::uint64_t, 512> page;
  const auto address = reinterpret_cast<std::uintptr_t>(page.data());
  Heap& heap = the_heap();
  page.fill(1);
  heap.allocated(page.data(), 64, 8, CUGUARD_RETURN_SLOT);
  EXPECT_EQ((std::array{page[0], page[7], page[8]}), (std::array<std::uint64_t, 3>{1, 0, 1}));
  EXPECT_TRUE(heap.shares_page_with_a_block(address + 4000));
  const auto before = page;
  heap.freed(page.data(), CUGUARD_RETURN_SLOT);
  EXPECT_EQ(page, before);
  EXPECT_FALSE(heap.shares_page_with_a_block(address));
  EXPECT_FALSE(heap.former_block(address + 64, address + 65));

  heap.allocated(page.data(), 1024, 0, CUGUARD_RETURN_SLOT);
  heap.freed(page.data(), CUGUARD_RETURN_SLOT);
  EXPECT_EQ(heap.former_block(address, address + 64).value().size, 64U);
  EXPECT_EQ(heap.former_block(address, address + 65).value().size, 1024U);
}

[[gnu::noinline]] HeapStackId capture_here() {
  return the_heap().stacks.capture(CUGUARD_RETURN_SLOT);
}

HeapStackId by_path(unsigned path, int depth) {
  if (depth == 0) return capture_here();
  if ((path & 1) != 0) return by_path(path >> 1, depth - 1);
  return by_path(path >> 1, depth - 1);
}

TEST(HeapStacks, AreToldApartAtEveryDepthInAnyOrder) {
  std::map<unsigned, HeapStackId> ids;
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    const unsigned path = round < 1000 ? round % 4 : random() % 64;
    const HeapStackId id = by_path(path, 6);
    ASSERT_EQ(ids.try_emplace(path, id).first->second, id);
  }
  std::set<std::vector<std::uintptr_t>> stacks;
  for (const auto& [path, id] : ids) {
    const auto frames = the_heap().stacks.frames_of(id);
    stacks.emplace(frames.begin(), frames.end());
  }
  EXPECT_EQ(stacks.size(), 64U);
}

}  // namespace
}  // namespace cuguard::heap
