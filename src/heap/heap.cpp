#include "heap/heap.hpp"

#include "os/readable.hpp"

namespace cuguard::heap {
namespace {

constexpr std::uint64_t kPage = 4096;

std::uint64_t whole_pages(std::uint64_t size) { return (size + kPage - 1) / kPage * kPage; }

}  // namespace

void Heap::clear(void* memory, std::size_t size) { std::memset(memory, 0, size); }

void Heap::mapped(std::uint64_t address, std::uint64_t size, HeapStackId stack) {
  // One that fills a part of a reservation is reached through that.
  if (const auto around = mappings.find(address); around && around->contains(address + size - 1)) {
    return;
  }
  unmapped(address, size);
  mappings.add({address, whole_pages(size), stack});
}

void Heap::unmapped(std::uint64_t address, std::uint64_t size) {
  const std::uint64_t end = address + whole_pages(size);
  while (address < end) {
    const std::optional<HeapBlock> old = mappings.find(address);
    if (!old) return;
    const std::uint64_t old_end = old->address + old->size;
    mappings.release(old->address, 0);
    if (old->address < address) {
      mappings.add({old->address, address - old->address, old->allocated});
    }
    if (end < old_end) mappings.add({end, old_end - end, old->allocated});
    address = old_end;
  }
}

bool Heap::shares_page_with_a_block(std::uint64_t address) const {
  for (std::uint64_t offset = 0; offset < kPage; offset += alignof(std::max_align_t)) {
    if (blocks.find(address / kPage * kPage + offset)) return true;
  }
  return false;
}

std::optional<HeapBlock> Heap::freed_block_at(std::uint64_t address) const {
  std::optional<HeapBlock> sealed;
  std::optional<HeapBlock> other;
  blocks.for_each_freed(address, [&](const HeapBlock& block) {
    const bool is_sealed = has_room_for_seal(block) && is_readable(block.address + kSealOffset) &&
                           *seal_in(block) == seal_for(block);
    std::optional<HeapBlock>& best = is_sealed ? sealed : other;
    if (!best || (block.address == address && best->address != address)) best = block;
  });
  // The allocator may have given back only the end of the block.
  if (sealed && sealed->address / kPage == address / kPage) return sealed;
  if (!sealed && !other) return std::nullopt;
  const bool is_free = !is_readable(address) || shares_page_with_a_block(address);
  return is_free ? (sealed ? sealed : other) : std::nullopt;
}

}  // namespace cuguard::heap
