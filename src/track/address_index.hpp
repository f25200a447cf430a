// Items in the order of their addresses.
#pragma once

#include <map>
#include <vector>

#include "track/item.hpp"

namespace cuguard::track {

// A tree of short sorted arrays. A tree of single items reads a scattered node at every level,
// which makes a million blocks several times slower to search.
class AddressIndex {
 public:
  // No item may be at its address yet.
  void insert(Item& item);
  void erase(const Item& item);

  // Null if there is none.
  [[nodiscard]] Item* last_up_to(std::uint64_t address) const;

  // Appends the items whose addresses are in [begin, end).
  void collect(std::uint64_t begin, std::uint64_t end, std::vector<Item*>& items) const;

  [[nodiscard]] bool empty() const { return runs_.empty(); }

 private:
  struct Entry {
    std::uint64_t address;
    Item* item;
  };
  using Run = std::vector<Entry>;
  static constexpr std::size_t kLongestRun = 128;

  static Run::const_iterator first_after(const Run& run, std::uint64_t address);

  // By the lowest address that a run may hold, the highest first. No run is empty.
  std::map<std::uint64_t, Run, std::greater<>> runs_;
};

}  // namespace cuguard::track
