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

  // These are for the operation that was queued last.
  void add(const PlacedTouch& touch, const Stamp& stamp, const Operation& operation);

  // The accesses that an operation has renewed, to be found at once when it comes again.
  struct Shortcut {
    std::uint64_t changes = 0;
    Lane lane = 0;
    boost::container::small_vector<Access*, 4> accesses;
  };
  void add(std::span<const PlacedTouch> touches, const Stamp& stamp, const Operation& operation,
           Shortcut& shortcut) {
    if (touches.empty()) return;
    note_newest(stamp);
    if (shortcut.changes != changes_ || shortcut.lane != stamp.lane) {
      return add_the_long_way(touches, stamp, operation, shortcut);
    }
    for (Access* access : shortcut.accesses) access->renew(stamp, operation);
  }

  // Once it has all its accesses. There is one race for each wait that is missing, and from then on
  // the streams count as if they had it.
  std::vector<Race> take_races() { return conflicts_.all.empty() ? std::vector<Race>() : judge(); }

  void forget(BlockKey block) {
    catch_up();
    changes_ += histories_.erase(block);
  }

  // How many accesses, streams and events it keeps.
  [[nodiscard]] std::size_t size() const;

  static constexpr std::size_t kMostPutOff = 1024;

  Timeline timeline;

 private:
  struct Order {
    [[nodiscard]] bool is_complete(const Stamp& stamp) const { return timeline.is_complete(stamp); }
    [[nodiscard]] bool precedes(const Stamp& stamp) const { return timeline.precedes(stamp, lane); }

    const Timeline& timeline;
    Lane lane;
  };

  void note_newest(const Stamp& stamp) {
    if (stamp.lane >= newest_.size()) newest_.resize(stamp.lane + 1);
    newest_[stamp.lane] = stamp.tick;
  }
  [[nodiscard]] bool is_alone(Lane lane) const;
  void put_off(std::span<const PlacedTouch> touches, const Stamp& stamp,
               const Operation& operation);
  void catch_up();
  // Returns the access that it has only renewed, if any.
  Access* compare(const PlacedTouch& touch, const Stamp& stamp, const Operation& operation);
  void add_the_long_way(std::span<const PlacedTouch> touches, const Stamp& stamp,
                        const Operation& operation, Shortcut& shortcut);
  [[gnu::cold]] std::vector<Race> judge();
  [[gnu::cold]] void sweep();
  void mend(const Conflict& conflict);

  Conflicts conflicts_;
  std::vector<Tick> newest_;  // By lane: its last operation with an access.
  // A library's accesses that had no other stream's to race with, and are in no history yet. Most
  // are complete before that matters, and the rest find the histories in the caches.
  std::vector<Access> put_off_;
  boost::unordered_flat_map<BlockKey, History> histories_;
  std::uint64_t changes_ = 1;  // Rises whenever an access comes or goes.
  std::size_t next_sweep_ = 0;
  std::set<std::pair<StackId, StackId>> found_;  // The earlier and the later.
};

}  // namespace cuguard::checks
