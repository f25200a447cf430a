// A hash table in one array, for the look-ups that every checked call makes.
//
// Between two CUDA calls a framework pushes cuguard out of the CPU's caches, so a look-up costs
// what it reads from memory: one line here, and three or four in std::unordered_map. Boost has
// such a table only from 1.81 on.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/hash.hpp"

namespace cuguard {

// Keys are addresses or hashes, and never zero. Values move when the table changes.
template <class Value>
class FlatMap {
 public:
  [[nodiscard]] Value* find(std::uint64_t key) {
    Slot& slot = slots_[place_of(key)];
    return slot.key != 0 ? &slot.value : nullptr;
  }

  Value& operator[](std::uint64_t key) {
    if (Value* value = find(key)) return *value;
    if (2 * ++size_ > slots_.size()) grow();
    Slot& slot = slots_[place_of(key)];
    slot.key = key;
    return slot.value;
  }

  void erase(std::uint64_t key) {
    std::size_t gap = place_of(key);
    if (slots_[gap].key == 0) return;
    // Entries that had to pass this slot move up, so that no search stops short of them.
    for (std::size_t at = wrap(gap + 1); slots_[at].key != 0; at = wrap(at + 1)) {
      if (wrap(at - home_of(slots_[at].key)) < wrap(at - gap)) continue;
      slots_[std::exchange(gap, at)] = std::move(slots_[at]);
    }
    slots_[gap] = {};
    --size_;
  }

  void clear() { *this = {}; }

  template <class Visit>
  void for_each(Visit visit) {
    for (Slot& slot : slots_) {
      if (slot.key != 0) visit(slot.value);
    }
  }

 private:
  struct Slot {
    std::uint64_t key = 0;
    Value value{};
  };

  [[nodiscard]] std::size_t wrap(std::size_t index) const { return index & (slots_.size() - 1); }
  [[nodiscard]] std::size_t home_of(std::uint64_t key) const { return wrap(mix(0, key)); }

  // The key's slot, or the empty one that it would get.
  [[nodiscard]] std::size_t place_of(std::uint64_t key) const {
    std::size_t at = home_of(key);
    while (slots_[at].key != key && slots_[at].key != 0) at = wrap(at + 1);
    return at;
  }

  void grow() {
    for (Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.key != 0) slots_[place_of(slot.key)] = std::move(slot);
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::size_t size_ = 0;
};

}  // namespace cuguard
