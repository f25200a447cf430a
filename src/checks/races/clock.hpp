// A vector clock: for each lane, the last of its operations that something comes after.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <vector>

namespace cuguard::checks {

// A stream has a lane for as long as its work can matter. Ticks count the operations of all lanes
// together, so what a clock says of a lane's former stream is never taken for a later one.
using Lane = std::uint32_t;
using Tick = std::uint64_t;

class Clock {
 public:
  struct Entry {
    Lane lane;
    Tick tick;
  };

  [[nodiscard]] Tick at(Lane lane) const {
    const auto found = std::ranges::lower_bound(entries_, lane, {}, &Entry::lane);
    return found != entries_.end() && found->lane == lane ? found->tick : 0;
  }

  void set(Lane lane, Tick tick) {
    const auto found = std::ranges::lower_bound(entries_, lane, {}, &Entry::lane);
    if (found != entries_.end() && found->lane == lane) {
      found->tick = tick;
    } else {
      entries_.insert(found, {lane, tick});
    }
  }

  // Leaves out what `is_complete`, so that a clock is only as long as there are busy streams.
  template <class Test>
  void join(const Clock& other, Test is_complete) {
    gate = std::max(gate, other.gate);
    boost::container::small_vector<Entry, 32> joined(entries_.size() + other.entries_.size(),
                                                     boost::container::default_init);
    std::ranges::merge(entries_, other.entries_, joined.begin(), {}, &Entry::lane, &Entry::lane);
    entries_.clear();
    for (const Entry& entry : joined) {
      if (is_complete(entry)) continue;
      if (entries_.empty() || entries_.back().lane != entry.lane) entries_.push_back(entry);
      entries_.back().tick = std::max(entries_.back().tick, entry.tick);
    }
  }

  void clear() {
    entries_.clear();
    gate = 0;
  }

  [[nodiscard]] bool is_empty() const { return entries_.empty() && gate == 0; }
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  Tick gate = 0;  // The newest that it comes after; see Timeline.

 private:
  std::vector<Entry> entries_;  // By lane.
};

}  // namespace cuguard::checks
