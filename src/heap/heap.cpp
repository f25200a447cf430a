#include "heap/heap.hpp"

#include <cstring>
#include <utility>

#include "text/bytes.hpp"

namespace cuguard::heap {
namespace {

constexpr std::uint64_t kPage = 4096;

}  // namespace

void Heap::clear(void* memory, std::size_t size) { std::memset(memory, 0, size); }

void Heap::mapped(std::uint64_t address, std::uint64_t size, HeapStackId stack) {
  // One that fills a part of a reservation is reached through that.
  if (const auto around = mappings.find(address); around && around->contains(address + size - 1)) {
    return;
  }
  unmapped(address, size);
  mappings.add({address, round_up(size, kPage), stack});
}

void Heap::unmapped(std::uint64_t address, std::uint64_t size) {
  const std::uint64_t end = address + round_up(size, kPage);
  if (end <= address) return;
  const auto cut = [&](const HeapBlock& old) {
    const std::uint64_t old_end = old.address + old.size;
    mappings.release(old.address, 0);
    if (old.address < address) mappings.add({old.address, address - old.address, old.allocated});
    if (end < old_end) mappings.add({end, old_end - end, old.allocated});
  };
  if (const std::optional<HeapBlock> first = mappings.find(address)) {
    cut(*first);
    if (first->contains(end - 1)) return;
  }
  // The range may have holes, and mappings of files, between those that are known.
  mappings.for_each_starting_in(address, end, kPage, cut);
}

bool Heap::shares_page_with_a_block(std::uint64_t address) const {
  for (std::uint64_t offset = 0; offset < kPage; offset += alignof(std::max_align_t)) {
    if (blocks.find(address / kPage * kPage + offset)) return true;
  }
  return false;
}

std::optional<HeapBlock> Heap::former_block(std::uint64_t address, std::uint64_t end) const {
  const auto fit = [&](const HeapBlock& block) {
    return std::pair(block.address == address, block.contains(end - 1));
  };
  std::optional<HeapBlock> best;
  blocks.for_each_freed(address, [&](const HeapBlock& block) {
    if (!best || fit(block) > fit(*best)) best = block;
  });
  return best;
}

}  // namespace cuguard::heap
