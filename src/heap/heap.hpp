// The program's malloc blocks and anonymous mappings. It never changes what is asked of the
// allocator. Thread-safe without locks, and usable before any constructor has run.
#pragma once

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

  // Call this before the allocator: another thread may get the address at once. It writes nothing
  // into the block, which the driver has been seen to read afterwards. Returns the block, or none.
  [[gnu::always_inline]] HeapBlock freed(void* memory, arch::ReturnSlot caller) {
    return blocks.release(reinterpret_cast<std::uintptr_t>(memory), stacks.capture(caller));
  }

  // It is live, as it was before a realloc that has failed.
  [[gnu::always_inline]] void restore(const HeapBlock& block) {
    if (!blocks.add(block)) has_missed_blocks = true;
  }

  void mapped(std::uint64_t address, std::uint64_t size, HeapStackId stack);
  void unmapped(std::uint64_t address, std::uint64_t size);

  // Of the freed blocks that once held `address`, the one that fits a use up to `end` best.
  [[nodiscard]] std::optional<HeapBlock> former_block(std::uint64_t address,
                                                      std::uint64_t end) const;

  [[nodiscard]] bool shares_page_with_a_block(std::uint64_t address) const;

  Stacks stacks;
  BlockTable blocks;
  BlockTable mappings;
  std::atomic<bool> has_missed_blocks = false;

 private:
  static constexpr std::size_t kCleared = 512;

  // Out of line, or the compiler would use a string instruction, which is slow to start.
  [[gnu::noinline]] static void clear(void* memory, std::size_t size);
};

}  // namespace cuguard::heap
