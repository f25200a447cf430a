#include "checks/twins/registers.hpp"

#include <algorithm>

#include "text/bytes.hpp"

namespace cuguard::checks {
namespace {

// A multiprocessor has four parts of 32 lanes, and each lane has this many for all its warps.
constexpr unsigned kRegistersOfLane = 512;
constexpr unsigned kLanes = 4 * 32;

}  // namespace

unsigned most_registers_like(unsigned original) {
  constexpr unsigned kStep = 8, kLeast = 32, kMost = 255;
  const unsigned warps = kRegistersOfLane / std::max<unsigned>(round_up(original, kStep), kLeast);
  return std::min(kRegistersOfLane / warps / kStep * kStep, kMost);
}

std::optional<unsigned> more_registers_for(const driver::KernelTraits& twin,
                                           const driver::KernelTraits& original) {
  constexpr unsigned kBearableSpill = 8;  // In bytes.
  const unsigned strict = most_registers_like(original.registers);
  const unsigned next = most_registers_like(strict + 1);
  const bool helps = next > strict && twin.local_bytes > original.local_bytes + kBearableSpill;
  const bool fits = kRegistersOfLane / next * kLanes >= original.most_threads;
  return helps && fits ? std::optional(next) : std::nullopt;
}

}  // namespace cuguard::checks
