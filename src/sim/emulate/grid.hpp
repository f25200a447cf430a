// What all the blocks of one launch have in common.
#pragma once

#include <mutex>

#include "sim/emulate/launch.hpp"
#include "sim/emulate/program.hpp"

namespace cuguard::emulate {

// Thrown to end a launch.
struct Stop {
  Ending ending;
  std::string cause;
};

// Bytes that are aligned for any access.
class Buffer {
 public:
  void resize(std::uint64_t size) { lines_.resize((size + sizeof(Line) - 1) / sizeof(Line)); }
  [[nodiscard]] std::uint64_t size() const { return lines_.size() * sizeof(Line); }
  [[nodiscard]] char* data() { return reinterpret_cast<char*>(lines_.data()); }

 private:
  struct alignas(16) Line : std::array<char, 128> {};
  std::vector<Line> lines_;
};

struct Grid {
  const Program& program;
  const Launch& launch;
  Device& device;
  unsigned threads = 0;  // In a block.
  Buffer parameters = {};
  std::vector<std::array<Register, 3>> thread_indices = {};  // By warp.

  std::mutex mutex = {};  // For the outcome and the heap.
  Outcome outcome = {};
};

}  // namespace cuguard::emulate
