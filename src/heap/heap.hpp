// The program's malloc blocks and anonymous mappings. It never changes what is asked of the
// allocator. Thread-safe without locks, and usable before any constructor has run.
#pragma once

#include <cstring>

#include "heap/block_table.hpp"

namespace cuguard::heap {

class Heap {
 public:
  // Its first `kept` bytes have a meaning already, as after calloc or realloc.
  [[gnu::always_inline]] void allocated(void* memory, std::size_t size, std::size_t kept,
                                        arch::ReturnSlot caller) {
    if (memory == nullptr) return;
    // What the last owner left in it would make lost memory look reachable.
    if (const std::size_t end = std::min(size, kCleared); kept < end) {
      clear(static_cast<char*>(memory) + kept, end - kept);
    }
    restore({reinterpret_cast<std::uintptr_t>(memory), size, stacks.capture(caller)});
  }

  // Call these before the allocator: another thread may get the address at once.
  [[gnu::always_inline]] void freed(void* memory, arch::ReturnSlot caller) {
    if (memory == nullptr) return;
    const HeapBlock block = moved(memory, caller);
    // Sizes come in no order, so a branch would often be mispredicted.
    std::uint64_t spare = 0;
    const std::array<volatile std::uint64_t*, 2> places{&spare, seal_in(block)};
    *places[has_room_for_seal(block)] = seal_for(block);
  }

  // The same, but its contents are left as they are. The size is zero if it was not known.
  [[gnu::always_inline]] HeapBlock moved(void* memory, arch::ReturnSlot caller) {
    return blocks.release(reinterpret_cast<std::uintptr_t>(memory), stacks.capture(caller));
  }

  // It is live, as it was before a realloc that has failed.
  [[gnu::always_inline]] void restore(const HeapBlock& block) {
    if (!blocks.add(block)) has_missed_blocks = true;
  }

  void mapped(std::uint64_t address, std::uint64_t size, HeapStackId stack);
  void unmapped(std::uint64_t address, std::uint64_t size);

  // See HostHeap.
  [[nodiscard]] std::optional<HeapBlock> freed_block_at(std::uint64_t address) const;

  Stacks stacks;
  BlockTable blocks;
  BlockTable mappings;
  std::atomic<bool> has_missed_blocks = false;

 private:
  static constexpr std::size_t kCleared = 512;

  // Out of line, or the compiler would use a string instruction, which is slow to start.
  [[gnu::noinline]] static void clear(void* memory, std::size_t size);

  // A freed block's pages can go back to the system and come to be anything, such as a thread's
  // stack. A word that is left in it shows that they have not. Allocators keep their own before it.
  static constexpr std::uint64_t kSealOffset = 32;
  static bool has_room_for_seal(const HeapBlock& block) {
    return block.size >= kSealOffset + sizeof(std::uint64_t);
  }
  static std::uint64_t* seal_in(const HeapBlock& block) {
    return reinterpret_cast<std::uint64_t*>(block.address + kSealOffset);
  }
  static std::uint64_t seal_for(const HeapBlock& block) { return ~block.address - block.size; }

  [[nodiscard]] bool shares_page_with_a_block(std::uint64_t address) const;
};

}  // namespace cuguard::heap
