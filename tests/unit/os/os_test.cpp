#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstring>
#include <random>
#include <thread>

#include "os/arena.hpp"
#include "os/locked.hpp"
#include "os/process.hpp"
#include "os/signals.hpp"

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

MappedRange range_at(const void* pointer) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  MappedRange found;
  for_each_mapping("thread-self", [&](const MappedRange& range) {
    if (range.begin <= address && address < range.end) found = range;
  });
  return found;
}

TEST(MappedRanges, TellWhatIsReadableAndWhichIsTheFirstStack) {
  void* closed = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_NE(range_at(closed).end, 0U);
  EXPECT_FALSE(range_at(closed).is_readable);
  EXPECT_FALSE(range_at(closed).is_first_stack);
  EXPECT_EQ(file_mapped_at(reinterpret_cast<std::uintptr_t>(closed)), "");
  munmap(closed, 1);
  EXPECT_TRUE(range_at(__builtin_frame_address(0)).is_readable);
  EXPECT_TRUE(range_at(__builtin_frame_address(0)).is_first_stack);
  EXPECT_EQ(file_mapped_at(reinterpret_cast<std::uintptr_t>(&churn)), own_program_path());
}

TEST(NoSignals, BlocksAllButItsExceptionsForAsLongAsItStands) {
  const auto is_blocked = [](int signal) {
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, nullptr, &mask);
    return sigismember(&mask, signal) == 1;
  };
  {
    const NoSignals no_signals({SIGTRAP});
    EXPECT_TRUE(is_blocked(SIGUSR1));
    EXPECT_FALSE(is_blocked(SIGTRAP));
  }
  EXPECT_FALSE(is_blocked(SIGUSR1));
}

TEST(Arena, KeepsTheMemoryOfManyThreadsApart) {
  std::array<std::jthread, 4> threads;
  for (unsigned i = 0; i < threads.size(); ++i) threads.at(i) = std::jthread(churn, i);
}

TEST(Arena, GoesOnPastItsFirstRegions) {
  constexpr std::size_t kSize = 30'000;
  std::vector<char*> all(700);
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i] = static_cast<char*>(std::memset(arena::allocate(kSize), static_cast<int>(i), kSize));
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    EXPECT_EQ(std::count(all[i], all[i] + kSize, static_cast<char>(i)), kSize);
    arena::release(all[i]);
  }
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
