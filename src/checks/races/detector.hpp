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

  // For the operation that was queued last. Returns the access that it has only renewed, if any.
  Access* add(const PlacedTouch& touch, const Stamp& stamp, const Operation& operation);

  // The accesses that an operation has renewed, to be found at once when it comes again.
  struct Shortcut {
    std::uint64_t changes = 0;
    Lane lane = 0;
    boost::container::small_vector<Access*, 4> accesses;
  };
  void add(std::span<const PlacedTouch> touches, const Stamp& stamp, const Operation& operation,
           Shortcut& shortcut) {
    if (shortcut.changes != changes_ || shortcut.lane != stamp.lane) {
      return add_the_long_way(touches, stamp, operation, shortcut);
    }
    for (Access* access : shortcut.accesses) access->renew(stamp, operation);
  }

  // Once it has all its accesses. There is one race for each wait that is missing, and from then on
  // the streams count as if they had it.
  std::vector<Race> take_races() { return conflicts_.all.empty() ? std::vector<Race>() : judge(); }

  void forget(BlockKey block) { changes_ += histories_.erase(block); }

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

  void add_the_long_way(std::span<const PlacedTouch> touches, const Stamp& stamp,
                        const Operation& operation, Shortcut& shortcut);
  [[gnu::cold]] std::vector<Race> judge();
  [[gnu::cold]] void sweep();
  void mend(const Conflict& conflict);

  Conflicts conflicts_;
  boost::unordered_flat_map<BlockKey, History> histories_;
  std::uint64_t changes_ = 1;  // Rises whenever an access comes or goes.
  std::size_t next_sweep_ = 0;
  std::set<std::pair<StackId, StackId>> found_;  // The earlier and the later.
};

}  // namespace cuguard::checks
