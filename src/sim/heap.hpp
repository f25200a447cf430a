// The memory that `malloc` gives out inside kernels. No call of the driver's knows of it.
#pragma once

#include "sim/arena.hpp"

namespace cuguard::sim {

class Heap {
 public:
  // Nothing happens if it is open already.
  void open(Arena& arena, std::uint64_t size);
  void close(Arena& arena);

  // Zero when it is full.
  std::uint64_t allocate(std::uint64_t size);
  // False for what is not one of its blocks.
  bool free(std::uint64_t address);

  [[nodiscard]] std::uint64_t begin() const { return begin_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool has_been_used() const { return has_been_used_; }

 private:
  std::uint64_t begin_ = 0;
  std::uint64_t size_ = 0;
  bool has_been_used_ = false;
  Ranges room_;
  std::map<std::uint64_t, std::uint64_t> block_sizes_;
};

}  // namespace cuguard::sim
