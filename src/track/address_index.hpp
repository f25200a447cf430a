// Items in the order of their addresses.
#pragma once

#include <array>
#include <map>
#include <memory_resource>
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
  [[nodiscard]] Item* last_up_to(std::uint64_t address);

  // The items whose addresses are in [begin, end).
  [[nodiscard]] std::vector<Item*> between(std::uint64_t begin, std::uint64_t end);

  [[nodiscard]] bool empty() const { return runs_.size() == 1 && runs_.begin()->second.empty(); }

 private:
  struct Entry {
    std::uint64_t address;
    Item* item;
  };
  using Run = std::vector<Entry>;
  using Runs = std::pmr::map<std::uint64_t, Run>;

  // A run that was just used, and the addresses that it is for.
  struct Finger {
    std::uint64_t first = 1;
    std::uint64_t last = 0;
    Runs::iterator place = {};
  };

  Runs::iterator run_for(std::uint64_t address);
  static Run::iterator first_after(Run& run, std::uint64_t address);

  std::pmr::unsynchronized_pool_resource nodes_;  // Keeps the tree in few pages.
  // By the lowest address that each is for. Only the first, which is for zero, may be empty.
  Runs runs_{{{0, {}}}, &nodes_};
  // Programs tend to work their way through addresses, and what is forgotten follows behind.
  std::array<Finger, 2> fingers_;
};

}  // namespace cuguard::track
