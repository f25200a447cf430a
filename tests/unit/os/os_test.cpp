#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <thread>

#include "os/arena.hpp"
#include "os/locked.hpp"

namespace cuguard {
namespace {

void churn(unsigned seed) {
  std::mt19937 random(seed);
  std::array<std::string_view, 64> held{};
  for (int step = 0; step < 2000; ++step) {
    const auto index = static_cast<char>(random() % held.size());
    std::string_view& slot = held.at(index);
    ASSERT_EQ(slot.find_first_not_of(index), std::string_view::npos);
    arena::release(const_cast<char*>(slot.data()));
    const std::size_t size = random() % (std::size_t{2} << (step % 100 == 0 ? 18 : random() % 10));
    const std::size_t alignment = std::size_t{1} << (random() % 8);
    void* memory = arena::allocate(size, alignment);
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(memory) % std::max<std::size_t>(alignment, 16), 0U);
    slot = {static_cast<char*>(std::memset(memory, index, size)), size};
  }
}

TEST(Arena, KeepsTheMemoryOfManyThreadsApart) {
  std::array<std::jthread, 4> threads;
  for (unsigned i = 0; i < threads.size(); ++i) threads.at(i) = std::jthread(churn, i);
}

TEST(Arena, ResizesWithTheContentsAndReusesWhatIsFree) {
  void* small = std::memcpy(arena::allocate(4), "abc", 4);
  void* large = arena::resize(small, std::size_t{1} << 20);
  EXPECT_STREQ(static_cast<char*>(large), "abc");
  EXPECT_EQ(arena::allocate(4), small);
  EXPECT_EQ(arena::resize(large, SIZE_MAX), nullptr);
  arena::release(large);
}

TEST(LockOrderDeathTest, IsCheckedInADebugBuild) {
  Locked<int, Rank::tracker> tracker;
  Locked<int, Rank::ledger> ledger;
  {
    const auto first = tracker.lock();
    const auto second = ledger.lock();
  }
  EXPECT_EQ(locks_held, 0U);
#ifndef NDEBUG
  const auto first = ledger.lock();
  EXPECT_DEATH(tracker.lock(), "lock order");
#endif
}

}  // namespace
}  // namespace cuguard
