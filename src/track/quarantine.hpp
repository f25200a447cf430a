// Freed blocks that are held back, so that their addresses are not handed out again.
#pragma once

#include <boost/container/small_vector.hpp>
#include <deque>
#include <map>
#include <vector>

#include "track/item.hpp"

namespace cuguard::track {

struct Held {
  Item block;
  bool is_reservation = false;  // The memory is freed, and only its addresses are held.
};

// The bookkeeping for one context. A block is charged for the whole device pages that it keeps
// from being freed, so the budget holds however scattered the blocks are.
class Quarantine {
 public:
  static constexpr std::size_t kMostBlocks = 1024;
  static constexpr std::uint64_t kMostReserved = std::uint64_t{256} << 30;

  using Evicted = boost::container::small_vector<Held, 1>;

  explicit Quarantine(std::uint64_t budget) : budget_(budget) {}

  // Larger blocks would push everything else out.
  static bool can_hold_memory_of(const Item& block, std::uint64_t budget) {
    return block.size <= budget / 4;
  }

  // Returns what has to be given up to make room.
  Evicted add(const Held& held);
  // Adds it only if nothing has to be given up for that.
  bool add_if_it_fits(const Held& held);
  std::vector<Held> take_all();

  // The device pages that held blocks lie in, by address.
  [[nodiscard]] std::vector<std::uint64_t> device_pages() const;
  [[nodiscard]] std::uint64_t charged_bytes() const;

 private:
  struct Page {
    int blocks = 0;
    bool is_device_memory = false;
  };

  void charge(const Held& held, int change);
  Held take_oldest();
  [[nodiscard]] bool is_overfull() const;

  std::uint64_t budget_;
  std::uint64_t reserved_ = 0;
  std::deque<Held> held_;
  std::map<std::uint64_t, Page> pages_;
};

}  // namespace cuguard::track
