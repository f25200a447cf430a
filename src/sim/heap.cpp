#include "sim/heap.hpp"

#include "text/bytes.hpp"

namespace cuguard::sim {

void Heap::open(Arena& arena, std::uint64_t size) {
  if (size_ != 0) return;
  size = round_up(size, kPage);
  begin_ = arena.reserve(size, 0);
  if (begin_ == 0) return;
  size_ = size;
  arena.back(begin_, size_);
  room_.give(begin_, size_, true);
}

void Heap::close(Arena& arena) {
  if (size_ != 0) arena.unreserve(begin_, size_);
  *this = {};
}

std::uint64_t Heap::allocate(std::uint64_t size) {
  constexpr std::uint64_t kBlockAlignment = 16;
  has_been_used_ = true;
  if (size > size_) return 0;
  size = round_up(std::max<std::uint64_t>(size, 1), kBlockAlignment);
  const std::uint64_t address = room_.take(size);
  if (address != 0) block_sizes_[address] = size;
  return address;
}

bool Heap::free(std::uint64_t address) {
  const auto block = block_sizes_.extract(address);
  if (block) room_.give(address, block.mapped(), true);
  return !block.empty();
}

}  // namespace cuguard::sim
