// Which operations on streams are sure to come before which.
//
// All host threads count as one, since their own ordering cannot be seen. What the host knows to be
// complete comes before all that it queues later, so it is kept once, and in no clock.
//
// A gate is a place where a stream waits for something that cannot be seen. That may be any work,
// even work that is yet to be queued. So nothing behind a gate races for as long as it may be
// closed, and once the host is past one, all that was queued counts as complete.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <map>
#include <optional>
#include <set>

#include "checks/races/clock.hpp"
#include "model/finding.hpp"
#include "model/operands.hpp"

namespace cuguard::checks {

// An operation's place.
struct Stamp {
  Lane lane = 0;
  Tick tick = 0;
  Tick gate = 0;  // The newest that it is behind.
};

// A stream, as a finding names it.
struct StreamName {
  StreamKind kind = StreamKind::legacy;
  StackId made_at = 0;
};

// Why the host has work for complete: it has waited for it, or it may have been told.
enum class Knowledge { waited, assumed };

class Timeline {
 public:
  // Destroyed streams whose work is not complete. Past that, the oldest one's counts as complete.
  static constexpr std::size_t kMostEnded = 1024;

  // A stream's id in any thread, and for a default stream its context.
  using Key = std::pair<StreamId, ContextId>;

  std::optional<Lane> find(const Key& key) {
    if (key == last_.first) return last_.second;
    const auto found = lanes_.find(key);
    if (found == lanes_.end()) return std::nullopt;
    last_ = *found;
    return found->second;
  }
  Lane begin(const Key& key, ContextId context, const StreamName& name);
  void end(const Key& key);
  void end_context(ContextId context);
  [[nodiscard]] const StreamName& name_of(Lane lane) const { return streams_[lane].name; }

  // Queues an operation.
  Stamp advance(Lane lane);

  [[nodiscard]] bool is_complete(const Stamp& stamp) const {
    return stamp.tick <= std::max(all_complete_, complete_[stamp.lane]);
  }
  // For an operation that is not complete: whether it comes before the lane's last one.
  [[nodiscard]] bool precedes(const Stamp& stamp, Lane lane) const {
    return stamp.lane == lane || stamp.tick <= streams_[lane].clock.at(stamp.lane);
  }
  [[nodiscard]] bool is_gated(Tick gate) const {
    return !closed_.empty() && gate >= *closed_.begin();
  }
  // For an operation that does not precede it: whether the last event that the lane has waited for
  // was on that one's stream.
  [[nodiscard]] bool awaits_too_little(Lane lane, const Stamp& stamp) const {
    const Stamp& awaited = streams_[lane].awaited;
    return awaited.lane == stamp.lane && awaited.tick > streams_[stamp.lane].began;
  }

  // Events. Any number that is no other's can stand for one.
  void record(std::uint64_t event, Lane lane);
  void await(Lane lane, std::uint64_t event);
  // Another process can record it, and wait for it.
  void share(std::uint64_t event, ContextId context);
  void forget(std::uint64_t event) { events_.erase(event); }

  // As if the lane had waited for all that the other has now.
  void order_after(Lane lane, Lane other) { join(streams_[lane], streams_[other].clock); }

  // Its gate is closed until the host has waited for the lane.
  void link(Lane lane, Link link) {
    if (link.signals) complete(lane, Knowledge::assumed);
    if (link.waits) hold(lane);
  }
  // The same, at a place of its own.
  void mark(Lane lane, Link link) {
    advance(lane);
    this->link(lane, link);
  }
  // A mark with no link orders work only between a legacy stream and blocking ones. This may be
  // asked without a lock.
  [[nodiscard]] bool needs_mark(StreamId stream) const {
    return (stream == kLegacyStream ? has_had_blocking_ : is_legacy_busy_)
        .load(std::memory_order_relaxed);
  }
  // A gate that is known to open at some other time.
  Tick close_gate(Lane lane);
  void open_gate(Tick gate) { closed_.erase(gate); }

  void complete(Lane lane, Knowledge knowledge);
  void complete_event(std::uint64_t event, Knowledge knowledge);
  void complete_context(ContextId context);
  void assume_all_complete() { all_complete_ = now_; }

  // How many streams, events and gates it keeps.
  [[nodiscard]] std::size_t size() const {
    return streams_.size() + events_.size() + closed_.size();
  }

 private:
  // A context's legacy stream waits for its blocking streams, and they wait for that one.
  struct Family {
    Clock blocking;  // What the legacy stream has not waited for yet.
    std::optional<Lane> legacy;
  };

  struct Stream {
    Clock clock;
    StreamName name;
    ContextId context = 0;
    Family* family = nullptr;  // Null for a non-blocking stream.
    Tick began = 0;
    Tick last = 0;
    Tick legacy_awaited = 0;
    Stamp awaited = {};  // The record of the last event.
    // The first is closed for both, and for all between them.
    Tick first_gate = 0;
    Tick last_gate = 0;
  };

  struct Event {
    Clock clock;
    Stamp record;
    ContextId context = 0;
    bool is_shared = false;
  };

  Lane free_lane();
  void hold(Lane lane);
  void note_new_clock(const Stream& stream);
  template <class Test>
  void end_if(Test has_ended);
  void join(Clock& clock, const Clock& other) const;
  void join(Stream& stream, const Clock& other);
  void learn(const Clock& clock, Knowledge knowledge);
  void learn(Lane lane, Tick tick, Knowledge knowledge);

  std::atomic<bool> has_had_blocking_ = false;  // A stream that the legacy one waits for.
  std::atomic<bool> is_legacy_busy_ = false;    // In any context.
  Tick now_ = 0;
  Tick all_complete_ = 0;
  std::vector<Tick> complete_;   // By lane,
  std::vector<Stream> streams_;  // as are these.
  std::deque<Lane> ended_;       // Oldest first.
  std::size_t next_sweep_ = 0;   // The number of streams at which ended threads are looked for.
  boost::unordered_flat_map<Key, Lane> lanes_;
  std::pair<Key, Lane> last_;  // That was found.
  boost::unordered_flat_map<std::uint64_t, Event> events_;
  std::map<ContextId, Family> families_;
  std::set<Tick> closed_;
};

}  // namespace cuguard::checks
