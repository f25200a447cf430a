#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace cuguard::reach {

struct Span {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] bool contains(std::uint64_t address) const {
    return begin <= address && address < end;
  }
};

// Of spans that are in order and do not overlap, the one that contains `address`, or null.
template <class List>
auto* find_in(List& sorted, std::uint64_t address) {
  const auto after = std::partition_point(sorted.begin(), sorted.end(),
                                          [&](const auto& each) { return each.begin <= address; });
  auto* last = after != sorted.begin() ? &*std::prev(after) : nullptr;
  return last != nullptr && last->contains(address) ? last : nullptr;
}

template <class List>
void sort_spans(List& list) {
  std::sort(list.begin(), list.end(),
            [](const auto& a, const auto& b) { return a.begin < b.begin; });
}

}  // namespace cuguard::reach
