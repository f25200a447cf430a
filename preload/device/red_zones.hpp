// Writes and checks the red zones behind blocks.
//
// A zone in device memory is written on the stream of the next launch, just ahead of it. So the
// host never waits for it, and a block that no kernel could have touched costs nothing.
#pragma once

#include <cuda.h>

#include <atomic>
#include <optional>
#include <unordered_map>

#include "os/locked.hpp"
#include "track/item.hpp"

namespace cuguard::preload {

class RedZones {
 public:
  // How many bytes to add to a new block.
  [[nodiscard]] std::uint16_t size_for(const Resource& resource, std::uint64_t size) const;

  // For a new block that has a zone.
  void add(const track::Item& block);

  // Must come before a block is released: its zone must not be written after that.
  void stop_writing(std::uint64_t address);
  void note_released(const track::Item& block);

  void before_launch(CUstream stream) {
    if (has_unwritten_) write_unwritten(stream);
  }

  // The block's context must be current and idle.
  static std::optional<Finding> check(const track::Item& block);

  // Checks every live block of a context, if it soon becomes idle. Reports at `stack`, or else
  // where each block was allocated.
  static void check_context(std::uint64_t context, StackId stack);
  void forget_context(std::uint64_t context);

  // A finding already explains whatever is written to this range.
  static void excuse(std::uint64_t begin, std::uint64_t end);

 private:
  void write_unwritten(CUstream stream);

  // Locked while zones are written, so that no block is freed in between.
  Locked<std::unordered_map<std::uint64_t, std::uint64_t>, Rank::zones>
      unwritten_;  // Address to context.
  std::atomic<bool> has_unwritten_ = false;
  std::atomic<std::uint64_t> waste_ = 0;
  std::atomic<bool> checks_at_exit_ = false;
};

}  // namespace cuguard::preload
