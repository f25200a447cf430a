// Runs a kernel to its end, on as many cores as it can use.
#pragma once

#include <array>
#include <string>

#include "sim/emulate/device.hpp"

namespace cuguard::emulate {

struct Program;

using Extent = std::array<std::uint32_t, 3>;

inline constexpr unsigned kMultiprocessors = 132;
inline constexpr unsigned kThreadsPerMultiprocessor = 2048;
inline constexpr unsigned kBlocksPerMultiprocessor = 32;

struct Launch {
  Extent grid = {1, 1, 1};
  Extent block = {1, 1, 1};
  std::uint64_t dynamic_shared_bytes = 0;
  std::string parameters = {};
  // The kernel is stopped when one core has run this many instructions, each for a whole warp,
  // during which no block has ended.
  std::uint64_t patience = UINT64_MAX;
  unsigned cores = 1;
};

enum class Ending {
  finished,
  illegal_address,
  misaligned_address,
  bad_call,
  failed_assertion,
  trap,
  endless,
  unmodelled,  // In a function that it reached through a pointer.
};

struct Outcome {
  Ending ending = Ending::finished;
  std::string cause;
  std::string output;              // Of printf.
  std::string failed_assertions;   // As the driver prints them.
  std::uint64_t instructions = 0;  // Of the PTX, once for each thread that reached them.
};

Outcome run(const Program& program, const Launch& launch, Device& device);

}  // namespace cuguard::emulate
