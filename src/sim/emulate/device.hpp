// What a running kernel needs from the device around it.
#pragma once

#include <cstdint>

namespace cuguard::emulate {

// Addresses in a row, and where the CPU finds their bytes. Both ends are multiples of 16.
struct Region {
  [[nodiscard]] bool holds(std::uint64_t address) const { return address - begin < size; }
  [[nodiscard]] char* bytes_at(std::uint64_t address) const { return bytes + (address - begin); }

  std::uint64_t begin = 0;
  std::uint64_t size = 0;
  char* bytes = nullptr;
  bool is_writable = true;
  std::uint64_t lane_stride = 0;  // In local memory, each thread has bytes of its own.
};

class Device {
 public:
  virtual ~Device() = default;

  // Empty where nothing is mapped. Many threads ask at once, and no answer changes during a launch.
  [[nodiscard]] virtual Region region_at(std::uint64_t address) const = 0;

  // The heap of `malloc` in kernels, used by one thread at a time. Zero when it is full.
  virtual std::uint64_t allocate(std::uint64_t size) = 0;
  // False for what is no block of the heap.
  virtual bool free(std::uint64_t address) = 0;
};

}  // namespace cuguard::emulate
