#include <gtest/gtest.h>

#include <set>

#include "fake_memory.hpp"
#include "stack/depot.hpp"

namespace cuguard::test {
namespace {

[[gnu::noinline]] void capture(stack::Depot& depot, std::set<StackId>& ids) {
  ids.insert(depot.capture(CUGUARD_RETURN_SLOT));
  asm volatile("");
}

[[gnu::noinline]] void shared_callee(stack::Depot& depot, std::set<StackId>& ids) {
  capture(depot, ids);
  asm volatile("");
}

// Both paths have the same depth and the same innermost frames, which a memo must see through.
TEST(Depot, TellsStacksApartAlsoOnceItRemembersThem) {
  FakeMemory memory;
  stack::Depot depot(memory.writer, nullptr, std::nullopt);
  std::set<StackId> first;
  std::set<StackId> second;
  for (int i = 0; i < 300; ++i) {
    shared_callee(depot, first);
    shared_callee(depot, second);
  }
  ASSERT_EQ(first.size(), 1U);
  ASSERT_EQ(second.size(), 1U);
  EXPECT_NE(*first.begin(), *second.begin());
  EXPECT_NE(depot.fingerprint(*first.begin()), depot.fingerprint(*second.begin()));
}

[[gnu::noinline]] void under_a_large_frame(stack::Depot& depot, std::set<StackId>& ids) {
  std::array<char, std::size_t{1} << 20> large;
  asm volatile("" : : "r"(large.data()) : "memory");
  shared_callee(depot, ids);
  asm volatile("");
}

TEST(Depot, TellsStacksApartBeyondALargeFrame) {
  FakeMemory memory;
  stack::Depot depot(memory.writer, nullptr, std::nullopt);
  std::set<StackId> ids;
  for (int i = 0; i < 20; ++i) {
    under_a_large_frame(depot, ids);
    under_a_large_frame(depot, ids);
  }
  EXPECT_EQ(ids.size(), 2U);
}

}  // namespace
}  // namespace cuguard::test
