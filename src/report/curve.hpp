// Live bytes over time, as a step function on the clock that a run's processes share.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ledger/format.hpp"

namespace cuguard::report {

// It lasts until the next one. Before the first, nothing is live.
struct Level {
  std::uint64_t time = 0;  // Nanoseconds since 1970.
  std::uint64_t bytes = 0;
};

// In order of time, and each level differs from the one before.
using Curve = std::vector<Level>;

// Of a process that lived from `start` to `end`, both included. A series knows only the most of
// each bucket, so the curve is never below the truth, and is above it for less than a bucket.
Curve curve_of(const ledger::Series& series, std::uint64_t start, std::uint64_t end);

// The sum at each moment, which is cut off at `most`.
Curve total_of(std::span<const Curve> parts, std::uint64_t most = UINT64_MAX);

// The first of the highest levels.
Level top_of(const Curve& curve);

// The most that is live from `from` to `to`, both included.
std::uint64_t highest_between(const Curve& curve, std::uint64_t from, std::uint64_t to);

}  // namespace cuguard::report
