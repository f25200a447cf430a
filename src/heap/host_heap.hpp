// What passes between cuguard and the library that follows the program's malloc for --host-heap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "arch/return_slot.hpp"

namespace cuguard {

// The library's function that returns its HostHeap.
inline constexpr const char* kHeapConnector = "cuguard_host_heap";

// A stack as that library keeps it. Zero is none.
using HeapStackId = std::uint32_t;

struct HeapBlock {
  std::uint64_t address = 0;
  std::uint64_t size = 0;  // As the program asked for it.
  HeapStackId allocated = 0;
  HeapStackId freed = 0;

  [[nodiscard]] bool contains(std::uint64_t place) const { return place - address < size; }
};

enum class Exit : std::uint8_t {
  orderly,  // The exit handlers run.
  abrupt,
};

// Nothing here allocates, and it can be asked while other threads are stopped.
class HostHeap {
 public:
  // The live block, and the anonymous mapping, that holds `address`.
  virtual std::optional<HeapBlock> block_at(std::uint64_t address) = 0;
  virtual std::optional<HeapBlock> mapping_at(std::uint64_t address) = 0;

  // For a range that starts in no live block. Nothing unless the memory is surely still free. This
  // one may wait for the loader.
  virtual std::optional<HeapBlock> freed_block_at(std::uint64_t address, std::uint64_t end) = 0;

  // Return addresses, innermost first.
  virtual std::span<const std::uintptr_t> frames_of(HeapStackId stack) = 0;

  // The malloc that the calls are passed on to.
  virtual const void* allocator() = 0;

  // Whether there was no memory to note some block in.
  virtual bool has_missed_blocks() = 0;

  // While frees are held, a thread waits before it frees or moves a block.
  virtual void hold_frees(bool are_held) = 0;
  // Inside realloc, a block's contents are in no known block.
  virtual bool is_moving(std::uintptr_t thread_pointer) = 0;

  // `caller` is null once main has returned.
  virtual void listen(void (*listener)(Exit exit, arch::ReturnSlot caller)) = 0;

 protected:
  ~HostHeap() = default;
};

}  // namespace cuguard
