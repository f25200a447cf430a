// The accesses to one block that later ones may race with.
#pragma once

#include <boost/container/small_vector.hpp>

#include "checks/races/timeline.hpp"
#include "track/kernel.hpp"

namespace cuguard::checks {

// The serial of the block that CUDA gave, even for a piece of a pool: that may be handed out again
// while work on it is under way.
using BlockKey = std::uint64_t;
inline constexpr BlockKey kUntracked = 0;                  // Variables, above all.
inline constexpr BlockKey kGraphsOwn = UINT64_MAX;         // What a graph's nodes allocate.
inline constexpr BlockKey kOfAnArray = BlockKey{1} << 62;  // With its handle.

struct PlacedTouch : Touch {
  BlockKey block = kUntracked;
};

// A call that has queued work, as a finding names it.
struct Operation {
  const Callee* callee = nullptr;
  const track::Kernel* kernel = nullptr;
  StackId stack = 0;
  StackId graph_launched_at = 0;
  StreamName stream = {};
  Work work = Work::other;
};

struct Access : PlacedTouch {
  void renew(const Stamp& now, const Operation& by) {
    stamp = now;
    operation = by;
  }

  Stamp stamp = {};
  Operation operation = {};
};

// Two accesses that nothing orders, of which one changes what the other uses.
struct Conflict {
  Access earlier;
  Access later;
  Range bytes;  // The first that they may share.

  [[nodiscard]] bool is_certain() const;
  // The later one may be how the host learns that the earlier one has ended.
  [[nodiscard]] bool reads_a_flag() const;
};

// Those of one operation.
struct Conflicts {
  // Those that read a flag first, then those that are certain; and of each, the newest first.
  std::vector<Conflict> take();

  bool is_strict = false;  // Otherwise, those that are not certain are left out.
  std::vector<Conflict> all = {};
};

class History {
 public:
  // When there are this many, all but the newest half as many are forgotten.
  static constexpr std::size_t kMostAccesses = 2048;

  // The usual case, which needs no order: the lane has done just this before, and no other has done
  // anything that could matter. Null if it is not so.
  Access* repeated_by(const Touch& touch, Lane lane) {
    constexpr std::size_t kFew = 16;
    if (accesses_.size() > kFew) return nullptr;
    Access* same = nullptr;
    for (Access& each : accesses_) {
      if (each.stamp.lane != lane) {
        if (each.action != Action::reads || touch.action != Action::reads) return nullptr;
      } else if (touch == each) {
        same = &each;
      }
    }
    return same;
  }

  // `order` says of a stamp whether it `is_complete`, and whether it `precedes` the new access.
  template <class Order>
  void add(const Access& added, const Order& order, Conflicts& conflicts) {
    const Rows& rows = added.rows;
    // It takes the place of one that is of no more use if it can, and so moves no other.
    bool is_placed = false;
    auto each = first_from(rows.start() - std::min(rows.start(), widest_));
    auto kept = each;
    for (; each != accesses_.end() && each->rows.start() < rows.end(); ++each) {
      bool is_of_use = !order.is_complete(each->stamp);
      if (is_of_use && order.precedes(each->stamp)) {
        is_of_use = !stands_for(added, *each);
      } else if (is_of_use && each->rows.end() > rows.start()) {
        note_conflict(*each, added, conflicts);
      }
      if (is_of_use) {
        if (kept != each) *kept = *each;
        ++kept;
      } else if (!is_placed && each->rows.start() == rows.start()) {
        *kept++ = added;
        is_placed = true;
      }
    }
    if (kept != each) accesses_.erase(kept, each);
    if (!is_placed) {
      if (accesses_.size() == kMostAccesses) {
        drop_complete(order);
        keep_newest(kMostAccesses / 2);
      }
      accesses_.insert(first_from(rows.start()), added);
    }
    widest_ = std::max(widest_, rows.end() - rows.start());
  }

  template <class Order>
  void drop_complete(const Order& order) {
    drop_if([&](const Access& access) { return order.is_complete(access.stamp); });
  }

  [[nodiscard]] std::size_t size() const { return accesses_.size(); }

 private:
  using Accesses = boost::container::small_vector<Access, 1>;

  // Whether all that could race with the earlier access would with the later one, which follows it.
  static bool stands_for(const Access& later, const Access& earlier) {
    const bool is_as_strong = later.action == earlier.action ||
                              (later.action > earlier.action && earlier.action != Action::flags);
    return is_as_strong &&
           (later.share == Share::all ? later.rows.covers(earlier.rows)
                                      : later.share == earlier.share && later.rows == earlier.rows);
  }

  static void note_conflict(const Access& earlier, const Access& later, Conflicts& conflicts);

  Accesses::iterator first_from(std::uint64_t address) {
    return std::partition_point(accesses_.begin(), accesses_.end(),
                                [=](const Access& each) { return each.rows.start() < address; });
  }

  template <class Test>
  void drop_if(Test test) {
    accesses_.erase(std::remove_if(accesses_.begin(), accesses_.end(), test), accesses_.end());
    widest_ = 0;
    for (const Access& each : accesses_) {
      widest_ = std::max(widest_, each.rows.end() - each.rows.start());
    }
  }

  void keep_newest(std::size_t count);

  std::uint64_t widest_ = 0;  // No access reaches farther from its start.
  Accesses accesses_;         // By their starts.
};

}  // namespace cuguard::checks
