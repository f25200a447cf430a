// The index agrees with a standard map on random operations.

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "track/address_index.hpp"

namespace cuguard {
namespace {

constexpr std::uint64_t kKeys = 2000;
constexpr int kSteps = 40'000;

// It fills up and drains by turns, so that its runs split and shrink.
bool wants_more(int step, std::mt19937& random) {
  return (step / 10'000 % 2 == 0) != (random() % 50 == 0);
}

TEST(AddressIndex, AgreesWithAMap) {
  std::mt19937 random(1);
  std::vector<track::Item> items(kKeys);
  track::AddressIndex index;
  std::map<std::uint64_t, track::Item*> model;
  for (int step = 0; step < kSteps; ++step) {
    // Draining goes in order, which empties whole runs.
    const bool is_added = wants_more(step, random);
    const std::uint64_t address = is_added ? random() % kKeys : step % kKeys;
    track::Item& item = items[address];
    item.address = address;
    if (is_added && model.emplace(address, &item).second) index.insert(item);
    if (!is_added && model.erase(address) != 0) index.erase(item);
    ASSERT_EQ(index.empty(), model.empty());

    const std::uint64_t begin = random() % kKeys;
    const auto after = model.upper_bound(begin);
    ASSERT_EQ(index.last_up_to(begin), after != model.begin() ? std::prev(after)->second : nullptr);
    const std::uint64_t end = begin + random() % (step % 100 == 0 ? 500 : 4);
    std::vector<track::Item*> expected;
    for (auto entry = model.lower_bound(begin); entry != model.lower_bound(end); ++entry) {
      expected.push_back(entry->second);
    }
    ASSERT_EQ(index.between(begin, end), expected);
  }
}

}  // namespace
}  // namespace cuguard
