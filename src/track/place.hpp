// What an address points at, as far as the tracker and the driver know.
#pragma once

#include <optional>

#include "model/operands.hpp"
#include "track/item.hpp"

namespace cuguard::track {

// A block of the host's heap.
struct HostBlock {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  bool is_freed = false;
  StackId allocated = 0;
  StackId freed = 0;
};

class Memory {
 public:
  virtual ~Memory() = default;

  virtual std::optional<Item> find(std::uint64_t address) = 0;

  // Asks the driver, then the kernel: device, shared, pageable or nowhere. Slow.
  virtual Where probe(std::uint64_t address) = 0;

  // The block at `address`, if the heap is known and that block is freed, or ends before `end`.
  virtual std::optional<HostBlock> unfit_host_block(std::uint64_t address, std::uint64_t end) = 0;

  // True with HMM, and on Grace.
  virtual bool device_reads_pageable() = 0;
};

inline constexpr std::uint64_t kLowestAddress = std::uint64_t{1} << 16;

constexpr bool could_be_address(std::uint64_t value) {
  return value >= kLowestAddress && value < std::uint64_t{1} << 47;
}

struct Place {
  Where where = Where::null;
  Item block;  // For live and freed.
};

Place locate(std::uint64_t address, Memory& memory);

// The live block that `address` is one past the end of.
std::optional<Item> block_ending_at(std::uint64_t address, Memory& memory);

}  // namespace cuguard::track
