// Spares a launch that is made again the search for its blocks.
#pragma once

#include "checks/races/touches.hpp"

namespace cuguard::checks {

class RecentLaunches {
 public:
  // It lasts until the next call.
  const Touches& touches_of(State& state, const LoadedFootprint& footprint,
                            const Arguments& arguments) {
    footprint.read(arguments, given_);
    std::uint64_t hash = mix(footprint.serial, given_.switches);
    for (const std::uint64_t pointer : given_.pointers) hash = mix(hash, pointer);
    Entry& entry = entries_[hash % entries_.size()];
    const std::uint64_t moment = state.tracker.peek().sites.moment();
    if (entry.footprint != footprint.serial || entry.moment != moment || entry.given != given_) {
      entry.footprint = footprint.serial;
      entry.moment = moment;
      entry.given = given_;
      entry.touches.emplace(state).add(footprint, given_);
    }
    return *entry.touches;
  }

 private:
  struct Entry {
    std::uint64_t footprint = 0;
    std::uint64_t moment = 0;
    Given given;
    std::optional<Touches> touches;
  };

  Given given_;
  std::array<Entry, 256> entries_;
};

}  // namespace cuguard::checks
