// Decides which accesses of a function need a check.
#pragma once

#include "device_code/twin/accesses.hpp"
#include "device_code/twin/tracer.hpp"

namespace cuguard::twin {

struct Doubt {
  std::size_t statement;
  Access access;
  Value base;  // With no origin, the address is looked up among the live blocks.
};

// Each is in the order of the statements.
struct Needs {
  std::vector<Doubt> bounds;
  std::vector<Doubt> contents;
};

// It leaves out what no thread of any launch can get wrong. Throws Error.
Needs needs_of(const Instance& instance, Tracer& tracer, const Wishes& wishes);

// Takes those of that statement from the front.
std::span<const Doubt> take_doubts(std::span<const Doubt>& doubts, std::size_t statement);

// Whether two such offsets can be added in 32 bits.
inline bool is_near(std::int64_t offset) {
  constexpr std::int64_t kFarthest = std::int64_t{1} << 30;
  return offset >= -kFarthest && offset <= kFarthest;
}

}  // namespace cuguard::twin
