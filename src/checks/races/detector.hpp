// Holds each operation's accesses against the earlier ones to the same blocks.
#pragma once

#include "checks/races/history.hpp"

namespace cuguard::checks {

struct Race : Conflict {
  bool is_recorded_early = false;  // The later one's stream waits for an event before the earlier.
  bool is_within_graph = false;
};

class Detector {
 public:
  explicit Detector(StreamChecks checks)
      : conflicts_{.is_strict = checks == StreamChecks::strict} {}

  // For the operation that was queued last.
  void add(const PlacedTouch& touch, const Stamp& stamp, const Operation& operation) {
    const auto known = histories_.find(touch.block);
    if (known == histories_.end() || !known->second.repeat(touch, stamp, operation)) {
      add_new({touch, stamp, operation});
    }
  }

  // Once it has all its accesses. There is one race for each wait that is missing, and from then on
  // the streams count as if they had it.
  std::vector<Race> take_races() { return conflicts_.all.empty() ? std::vector<Race>() : judge(); }

  void forget(BlockKey block) { histories_.erase(block); }

  // How many accesses, streams and events it keeps.
  [[nodiscard]] std::size_t size() const;

  Timeline timeline;

 private:
  struct Order {
    [[nodiscard]] bool is_complete(const Stamp& stamp) const { return timeline.is_complete(stamp); }
    [[nodiscard]] bool precedes(const Stamp& stamp) const { return timeline.precedes(stamp, lane); }

    const Timeline& timeline;
    Lane lane;
  };

  void add_new(const Access& access);
  [[gnu::cold]] std::vector<Race> judge();
  [[gnu::cold]] void sweep();
  void mend(const Conflict& conflict);

  Conflicts conflicts_;
  boost::unordered_flat_map<BlockKey, History> histories_;
  std::size_t next_sweep_ = 0;
  std::set<std::pair<StackId, StackId>> found_;  // The earlier and the later.
};

}  // namespace cuguard::checks
