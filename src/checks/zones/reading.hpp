// Reads what has become of a red zone.
#pragma once

#include "checks/state.hpp"

namespace cuguard::checks {

inline bool is_written_by_cpu(const track::Item& block) {
  return block.resource().reach == Reach::shared;
}

// The overrun that the zone shows, if it is the block's own. The block's context must be current,
// and nothing may still be writing to the block or the zone.
std::optional<Finding> check_zone(State& state, const track::Item& block, driver::Waiting waiting);

}  // namespace cuguard::checks
