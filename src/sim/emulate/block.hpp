// One block of threads: its warps, its shared memory and its barriers.
#pragma once

#include "sim/emulate/warp.hpp"

namespace cuguard::emulate {

// Used for one block of the grid after another, by one core.
class Block {
 public:
  static constexpr unsigned kBarriers = 16;

  struct Barrier {
    std::array<Lanes, kLanes> arrived{};  // By warp.
    unsigned expected = 0;                // Threads, or zero for all.
    unsigned voters = 0;
    unsigned ayes = 0;
  };

  enum class Progress { ended, working, polling };

  explicit Block(Grid& grid);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  void start(std::uint64_t number);
  // Gives each warp a turn. Throws Stop.
  Progress advance(Tally& tally);

  Barrier& barrier(Bits number) {
    barriers_in_use_ |= 1U << number % kBarriers;
    return barriers_[number % kBarriers];
  }

  Region global_region_at(std::uint64_t address) {
    Region& recent = recent_regions_[(address >> 21) % recent_regions_.size()];
    if (!recent.holds(address)) recent = grid.device.region_at(address);
    return recent;
  }

  Grid& grid;
  Extent index{};
  Buffer shared;
  // A warp that ends leaves its storage to the next that starts, which finds it in the cache.
  std::vector<Warp::Storage> spare_storage;

 private:
  // Whether any has opened.
  bool open_barriers();

  std::vector<Warp> warps_;
  std::array<Barrier, kBarriers> barriers_;
  std::uint32_t barriers_in_use_ = 0;
  std::array<Region, 64> recent_regions_;
};

}  // namespace cuguard::emulate
