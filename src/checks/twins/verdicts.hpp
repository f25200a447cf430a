// The rules for accesses that have failed a check.
//
// A correct kernel may leave the block that its parameter points at: a pointer may be shifted, and
// a stride may lead to another block. So what counts is where the access has landed.
#pragma once

#include "checks/twins/flight.hpp"

namespace cuguard::checks {

// A flight has one finding for each: a kind of fault, and the origin or the block that it is about.
using Subject = std::pair<int, std::uint64_t>;

struct AccessVerdict {
  Finding finding;  // Without its call and the stacks of the launch.
  twin::Index place;
  Subject subject = {};
  track::Item block = {};    // If it is about one.
  Range written = {};        // From the block's edge to the farthest write.
  bool needs_fault = false;  // The address may be memory that cuguard cannot see.
};

// Each record's site must be one of the flight's.
std::vector<AccessVerdict> judge_records(const Flight& flight,
                                         std::span<const twin::Record> records, State& state);

}  // namespace cuguard::checks
