// The stacks of malloc and free, in a few nanoseconds each and without frame pointers.
//
// A return address tells how large its frame is, and so where the next one lies. A stack that was
// unwound once is therefore recognised by reading its return slots. Where one holds another address
// than before, that address leads to the stack which parted there.
#pragma once

#include <array>
#include <span>

#include "heap/host_heap.hpp"
#include "heap/pages.hpp"

namespace cuguard::heap {

inline constexpr unsigned kStackIdBits = 20;
inline constexpr std::uint64_t kIdMask = (std::uint64_t{1} << kStackIdBits) - 1;

// Thread-safe, without locks. A process has one.
class Stacks {
 public:
  static constexpr std::size_t kDepth = 16;

  // The calling thread's stack, from the return address in `first` outwards. Zero if it is new and
  // there is no room.
  [[gnu::always_inline]] HeapStackId capture(arch::ReturnSlot first) {
    // Programs repeat themselves, so the stack that followed the last one before is tried first.
    Stack* const guess = last_ != nullptr ? last_->next.load(std::memory_order_acquire) : nullptr;
    if (guess == nullptr || guess->first != first || guess->parts_at(0) != kDepth) {
      return search(first);
    }
    last_ = guess;
    return guess->id;
  }

  // While it is paused, new stacks are not unwound.
  void pause(bool is_paused) { is_paused_ = is_paused; }

  // A stack of this one frame, for where unwinding is not safe.
  HeapStackId capture_caller(std::uintptr_t address);

  [[nodiscard]] std::span<const std::uintptr_t> frames_of(HeapStackId id) const;

 private:
  static constexpr std::size_t kBatch = 4096;
  static constexpr unsigned kLinkBits = kStackIdBits + 1;

  struct Stack {
    // The first frame from `frame` on that the calling thread does not have; or else kDepth.
    [[nodiscard, gnu::always_inline]] std::uint32_t parts_at(std::uint32_t frame) const {
      const std::uint32_t end = depth.load(std::memory_order_relaxed);
#pragma GCC unroll 4
      for (; frame < end; ++frame) {
        if (first[slots[frame]] != addresses[frame]) return frame;
      }
      return kDepth;
    }

    arch::ReturnSlot first;
    std::atomic<std::uint32_t> depth;
    std::array<std::uint32_t, kDepth> slots;  // Counted from `first`.
    std::array<std::uintptr_t, kDepth> addresses;
    HeapStackId id = 0;
    std::atomic<Stack*> next = nullptr;
  };

  // Where a stack parts from a known one.
  struct Fork {
    HeapStackId stack = 0;
    std::uint32_t frame = 0;
  };

  // A hash table that is at most half full. Each entry is the high bits of a key, and an id.
  using Links = std::array<std::atomic<std::uint64_t>, std::size_t{1} << kLinkBits>;

  [[nodiscard]] Stack& at(HeapStackId id) const {
    return (*batches_[id / kBatch].get())[id % kBatch];
  }

  [[nodiscard]] HeapStackId follow(std::uint64_t key) const;
  HeapStackId find(arch::ReturnSlot first);
  [[gnu::noinline]] HeapStackId search(arch::ReturnSlot first);
  static void unwind(Stack& stack);
  [[gnu::cold, gnu::noinline]] HeapStackId learn(arch::ReturnSlot first, std::uint64_t key,
                                                 Fork fork);
  HeapStackId add(const Stack& stack, std::uint64_t key);

  static inline constinit thread_local Stack* last_ = nullptr;

  Pages<Links> links_;
  std::array<Pages<std::array<Stack, kBatch>>, (kIdMask + 1) / kBatch> batches_;
  std::atomic<std::uint64_t> count_ = 0;
  std::atomic<bool> is_paused_ = false;
};

}  // namespace cuguard::heap
