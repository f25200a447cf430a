#include "checks/races/detector.hpp"

namespace cuguard::checks {

Access* Detector::compare(const PlacedTouch& touch, const Stamp& stamp,
                          const Operation& operation) {
  if (histories_.size() >= next_sweep_) sweep();
  History& history = histories_[touch.block];
  if (Access* same = history.repeated_by(touch, stamp.lane)) {
    same->renew(stamp, operation);
    return same;
  }
  ++changes_;
  history.add({touch, stamp, operation}, Order{timeline, stamp.lane}, conflicts_);
  return nullptr;
}

bool Detector::is_alone(Lane lane) const {
  for (Lane other = 0; other < newest_.size(); ++other) {
    if (other != lane && !timeline.is_complete({other, newest_[other]})) return false;
  }
  return true;
}

void Detector::put_off(std::span<const PlacedTouch> touches, const Stamp& stamp,
                       const Operation& operation) {
  if (!put_off_.empty() && timeline.is_complete(put_off_.back().stamp)) put_off_.clear();
  if (put_off_.size() + touches.size() > kMostPutOff) catch_up();
  ++changes_;
  for (const PlacedTouch& touch : touches) put_off_.push_back({touch, stamp, operation});
}

void Detector::catch_up() {
  for (const Access& each : put_off_) {
    if (!timeline.is_complete(each.stamp)) compare(each, each.stamp, each.operation);
  }
  put_off_.clear();
}

void Detector::add(const PlacedTouch& touch, const Stamp& stamp, const Operation& operation) {
  note_newest(stamp);
  catch_up();
  compare(touch, stamp, operation);
}

void Detector::add_the_long_way(std::span<const PlacedTouch> touches, const Stamp& stamp,
                                const Operation& operation, Shortcut& shortcut) {
  if (operation.callee->layer == Layer::library && is_alone(stamp.lane)) {
    return put_off(touches, stamp, operation);
  }
  catch_up();
  // It is void at once unless all are only renewed.
  shortcut.changes = changes_;
  shortcut.lane = stamp.lane;
  shortcut.accesses.clear();
  for (const PlacedTouch& touch : touches) {
    shortcut.accesses.push_back(compare(touch, stamp, operation));
  }
}

void Detector::mend(const Conflict& conflict) {
  const Access& earlier = conflict.earlier;
  const Access& later = conflict.later;
  timeline.order_after(later.stamp.lane, earlier.stamp.lane);
  // It most likely belongs on the other stream, whose next work would then come after it.
  if (is_default(later.operation.stream.kind) && !is_default(earlier.operation.stream.kind)) {
    timeline.order_after(earlier.stamp.lane, later.stamp.lane);
  }
}

std::vector<Race> Detector::judge() {
  std::vector<Race> races;
  for (const Conflict& conflict : conflicts_.take()) {
    const Access& earlier = conflict.earlier;
    const Access& later = conflict.later;
    if (conflict.reads_a_flag()) timeline.complete(earlier.stamp.lane, Knowledge::assumed);
    if (timeline.is_complete(earlier.stamp) || timeline.precedes(earlier.stamp, later.stamp.lane) ||
        timeline.is_gated(std::max(earlier.stamp.gate, later.stamp.gate))) {
      continue;
    }
    // In a loop, two calls meet again the other way round.
    const std::pair stacks{earlier.operation.stack, later.operation.stack};
    if (found_.contains(stacks) || !found_.contains({stacks.second, stacks.first})) {
      if (!conflict.is_certain() && !races.empty()) break;
      found_.insert(stacks);
      races.push_back({conflict, timeline.awaits_too_little(later.stamp.lane, earlier.stamp)});
    }
    // What is only a doubt must hide nothing that is certain.
    if (!conflict.is_certain()) break;
    mend(conflict);
  }
  return races;
}

// Most blocks are forgotten when they are freed, and most accesses by the next to the same bytes.
void Detector::sweep() {
  ++changes_;
  erase_if(histories_, [&](auto& entry) {
    entry.second.drop_complete(timeline);
    return entry.second.size() == 0;
  });
  constexpr std::size_t kLeastBlocks = 4096;
  next_sweep_ = std::max(2 * histories_.size(), kLeastBlocks);
}

std::size_t Detector::size() const {
  std::size_t size = timeline.size() + put_off_.size();
  for (const auto& [block, history] : histories_) size += history.size();
  return size;
}

}  // namespace cuguard::checks
