// Recognises a stack that this thread has been in before, without unwinding it.
//
// If every slot that held a return address still holds the same one, the stack is the same: each
// return address fixes the size of its frame, and so the place of the next slot. Reading twenty
// slots takes a few nanoseconds, where unwinding twenty frames takes hundreds.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/finding.hpp"
#include "stack/unwind.hpp"

namespace cuguard::stack {

class Memo {
 public:
  // In one word, since a stack costs the cache lines that it is compared with.
  struct Slot {
    std::uint64_t step : 17;     // From the one before it.
    std::uint64_t address : 47;  // That it held.
  };

  struct Entry {
    ReturnSlot first;
    std::vector<Slot> slots;
    std::uint64_t hash = 0;
    StackId id = 0;  // Of the native frames alone; zero if they came with Python frames.
  };

  // This thread's memo. It is emptied when `generation` changes.
  static Memo& of_this_thread(std::uint64_t generation);

  Memo() = default;
  Memo(const Memo&) = delete;
  Memo& operator=(const Memo&) = delete;
  ~Memo();

  // To be asked at each unwind. libunwind keeps a cache of 256 KiB for each thread that uses it, so
  // it is for those that unwind often, and for only so many of them.
  bool earns_fast_unwinder();

  const Entry* find(ReturnSlot first);

  // Remembers the present stack by its slots, if there are any and no frame is a megabyte large.
  void add(std::span<const ReturnSlot> slots, std::uint64_t hash, StackId id);

 private:
  using Set = std::vector<Entry>;
  static constexpr std::size_t kWays = 32;

  Set& set_of(ReturnSlot first);

  std::uint64_t generation_ = 0;
  unsigned unwinds_ = 0;
  bool has_fast_unwinder_ = false;
  std::array<Set, 128> sets_;
};

}  // namespace cuguard::stack
