// Blocks of the host's memory, by any address in them.
//
// A block goes to the level for its size, and there to the cell of the granule in which it starts.
// It is no smaller than that granule, so it has the cell to itself and threads need no lock. It is
// at most 16 granules long, so a search looks at few cells. A freed block stays in its cell until
// another block starts there.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "heap/stacks.hpp"
#include "track/page_filter.hpp"

namespace cuguard::heap {

class BlockTable {
 public:
  // Promises that blocks start at least 32 bytes apart, which spares the finest level.
  void expect_spacing() { first_level_ = 1; }

  // False if there is no memory to note it in.
  [[gnu::always_inline]] bool add(const HeapBlock& block) {
    const std::size_t level = level_for(block.size);
    Cell* cell = level < kLevels && block.address < kAddressEnd
                     ? make_cell(level, block.address >> kShifts[level])
                     : nullptr;
    if (cell == nullptr) return false;
    pages_.add(block.address, block.size + 1);
    cell->write(block, kLive);
    return true;
  }

  // Ends the live block that starts at `address`, and returns it. Its size is zero if there is
  // none.
  [[gnu::always_inline]] HeapBlock release(std::uint64_t address, HeapStackId stack) {
    Cell* cell = cell_starting_at(address);
    if (cell == nullptr) return {};
    HeapBlock block = cell->read();
    block.freed = stack;
    cell->write(block, kFreed);
    return block;
  }

  // Lets the live block that starts at `address` reach that far.
  void grow(std::uint64_t address, std::uint64_t size);

  [[nodiscard]] std::optional<HeapBlock> find(std::uint64_t address) const;

  // Calls `visit` for the live blocks that start in a range, at multiples of `alignment`. It steps
  // over the parts of the table that were never made, so a range may be vast.
  template <class Visit>
  void for_each_starting_in(std::uint64_t begin, std::uint64_t end, std::uint64_t alignment,
                            Visit visit) const {
    end = std::min(end, kAddressEnd);
    for (std::size_t level = first_level_; level < kLevels; ++level) {
      for (std::uint64_t address = begin; address < end;) {
        const std::uint64_t granule = address >> kShifts[level];
        std::uint64_t step = std::uint64_t{1} << kShifts[level];
        if (const Cell* cell = find_cell(level, granule); cell == nullptr) {
          const bool has_branch = levels_[level][granule / kFan / kFan].get() != nullptr;
          step = std::min(step * kFan, kAddressEnd);
          if (!has_branch) step *= kFan;
        } else if (cell->state() == kLive && cell->address() >= begin && cell->address() < end) {
          visit(cell->read());
        }
        address = (address | (std::max(step, alignment) - 1)) + 1;
      }
    }
  }

  // Calls `visit` for the freed blocks that held `address`, the smallest first.
  template <class Visit>
  void for_each_freed(std::uint64_t address, Visit visit) const {
    search(address, [&](const Cell& cell) {
      if (cell.state() == kFreed && cell.read().contains(address)) visit(cell.read());
      return false;
    });
  }

 private:
  static constexpr std::size_t kLevels = 10;
  // Each level's granule, and after those the limit of a block's size.
  static constexpr std::array<unsigned, kLevels + 1> kShifts{3,  5,  9,  13, 17, 21,
                                                             25, 29, 33, 37, 41};
  static constexpr std::uint64_t kAddressEnd = std::uint64_t{1} << 47;
  static constexpr unsigned kFanBits = 16;
  static constexpr std::size_t kFan = std::size_t{1} << kFanBits;

  enum State : std::uint64_t { kEmpty, kLive, kFreed };

  class Cell {
   public:
    [[nodiscard]] State state() const { return State(extent_.load(std::memory_order_acquire) & 3); }
    [[nodiscard]] std::uint64_t address() const {
      return start_.load(std::memory_order_relaxed) >> kStackIdBits << kShifts[0];
    }

    [[nodiscard]] HeapBlock read() const {
      const std::uint64_t extent = extent_.load(std::memory_order_acquire) >> 2;
      return {address(), extent >> kStackIdBits,
              static_cast<HeapStackId>(start_.load(std::memory_order_relaxed) & kIdMask),
              static_cast<HeapStackId>(extent & kIdMask)};
    }

    void write(const HeapBlock& block, State state) {
      start_.store(block.address >> kShifts[0] << kStackIdBits | block.allocated,
                   std::memory_order_relaxed);
      extent_.store((block.size << kStackIdBits | block.freed) << 2 | state,
                    std::memory_order_release);
    }

   private:
    std::atomic<std::uint64_t> start_;
    std::atomic<std::uint64_t> extent_;
  };

  using Leaf = Pages<std::array<Cell, kFan>>;
  using Branch = Pages<std::array<Leaf, kFan>>;

  [[nodiscard]] std::size_t level_for(std::uint64_t size) const {
    return std::max<std::size_t>((std::bit_width(size | 16) - 2) / 4, first_level_);
  }

  [[nodiscard]] Cell* find_cell(std::size_t level, std::uint64_t granule) const {
    auto* const leaves = levels_[level][granule / kFan / kFan].get();
    auto* const cells = leaves != nullptr ? (*leaves)[granule / kFan % kFan].get() : nullptr;
    return cells != nullptr ? &(*cells)[granule % kFan] : nullptr;
  }

  [[gnu::always_inline]] Cell* make_cell(std::size_t level, std::uint64_t granule) {
    auto* const leaves = levels_[level][granule / kFan / kFan].make();
    auto* const cells = leaves != nullptr ? (*leaves)[granule / kFan % kFan].make() : nullptr;
    return cells != nullptr ? &(*cells)[granule % kFan] : nullptr;
  }

  [[nodiscard, gnu::always_inline]] Cell* cell_starting_at(std::uint64_t address) const {
    for (std::size_t level = first_level_; level < kLevels && address < kAddressEnd; ++level) {
      Cell* cell = find_cell(level, address >> kShifts[level]);
      if (cell != nullptr && cell->state() == kLive && cell->address() == address) return cell;
    }
    return nullptr;
  }

  // Gives `visit` the cells whose blocks could hold `address`, in each level from the nearest
  // start on, until it returns true.
  template <class Visit>
  void search(std::uint64_t address, Visit visit) const {
    if (address >= kAddressEnd || !pages_.may_contain(address)) return;
    for (std::size_t level = first_level_; level < kLevels; ++level) {
      const std::uint64_t last = address >> kShifts[level];
      const std::uint64_t reach = std::uint64_t{1} << (kShifts[level + 1] - kShifts[level]);
      for (std::uint64_t back = 0; back <= std::min(reach, last); ++back) {
        const Cell* cell = find_cell(level, last - back);
        if (cell == nullptr) {
          back += (last - back) % kFan;
        } else if (visit(*cell)) {
          return;
        }
      }
    }
  }

  std::size_t first_level_ = 0;
  std::array<std::array<Branch, (kAddressEnd >> kShifts[0]) / kFan / kFan>, kLevels> levels_;
  track::PageFilter pages_;
};

}  // namespace cuguard::heap
