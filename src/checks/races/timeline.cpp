#include "checks/races/timeline.hpp"

#include <utility>

#include "track/streams.hpp"

namespace cuguard::checks {

Lane Timeline::free_lane() {
  auto reused = std::ranges::find_if(ended_, [&](Lane lane) {
    return streams_[lane].last_gate == 0 && is_complete({lane, streams_[lane].last});
  });
  if (reused == ended_.end()) {
    if (ended_.size() < kMostEnded) {
      complete_.emplace_back();
      streams_.emplace_back();
      return streams_.size() - 1;
    }
    reused = ended_.begin();
    complete(*reused, Knowledge::waited);
  }
  const Lane lane = *reused;
  ended_.erase(reused);
  return lane;
}

template <class Test>
void Timeline::end_if(Test has_ended) {
  last_ = {};
  erase_if(lanes_, [&](const auto& entry) {
    if (!has_ended(entry.first.first, streams_[entry.second])) return false;
    ended_.push_back(entry.second);
    return true;
  });
}

Lane Timeline::begin(const Key& key, ContextId context, const StreamName& name) {
  // Nothing tells of a per-thread stream's end.
  if (name.kind == StreamKind::per_thread && lanes_.size() >= next_sweep_) {
    end_if([](StreamId id, const Stream& /*stream*/) { return track::is_of_an_ended_thread(id); });
    next_sweep_ = 2 * lanes_.size();
  }
  const Lane lane = lanes_[key] = free_lane();
  Family* family = name.kind != StreamKind::non_blocking ? &families_[context] : nullptr;
  streams_[lane] = {.clock = {}, .name = name, .context = context, .family = family, .began = now_};
  if (name.kind == StreamKind::legacy) {
    family->legacy = lane;
  } else if (family != nullptr) {
    has_had_blocking_ = true;
  }
  return lane;
}

void Timeline::end(const Key& key) {
  if (const std::optional<Lane> lane = find(key)) ended_.push_back(*lane);
  lanes_.erase(key);
  last_ = {};
}

void Timeline::end_context(ContextId context) {
  complete_context(context);
  end_if([=](StreamId /*id*/, const Stream& stream) { return stream.context == context; });
  for (Stream& stream : streams_) {
    if (stream.context == context) stream.family = nullptr;
  }
  families_.erase(context);
  erase_if(events_, [&](const auto& entry) { return entry.second.context == context; });
}

void Timeline::note_new_clock(const Stream& stream) {
  if (stream.name.kind != StreamKind::legacy) return;
  const auto is_busy = [&](const auto& entry) {
    const std::optional<Lane>& legacy = entry.second.legacy;
    return legacy && !streams_[*legacy].clock.is_empty();
  };
  is_legacy_busy_.store(!stream.clock.is_empty() || std::ranges::any_of(families_, is_busy),
                        std::memory_order_relaxed);
}

void Timeline::join(Clock& clock, const Clock& other) const {
  clock.join(other, [&](const Clock::Entry& entry) {
    return is_complete({entry.lane, entry.tick});
  });
}

void Timeline::join(Stream& stream, const Clock& other) {
  join(stream.clock, other);
  note_new_clock(stream);
  if (stream.family != nullptr && stream.name.kind != StreamKind::legacy) {
    join(stream.family->blocking, other);
  }
}

Stamp Timeline::advance(Lane lane) {
  Stream& stream = streams_[lane];
  stream.last = ++now_;
  if (Family* family = stream.family; family != nullptr && family->legacy == lane) {
    if (!family->blocking.is_empty()) join(stream.clock, family->blocking);
    family->blocking.clear();
  } else if (family != nullptr) {
    family->blocking.set(lane, now_);
    if (const Stream* legacy = family->legacy ? &streams_[*family->legacy] : nullptr;
        legacy != nullptr && std::exchange(stream.legacy_awaited, legacy->last) != legacy->last) {
      join(stream.clock, legacy->clock);
    }
  }
  stream.clock.set(lane, now_);
  note_new_clock(stream);
  return {lane, now_, stream.clock.gate};
}

void Timeline::record(std::uint64_t event, Lane lane) {
  Event& known = events_[event];
  known.record = advance(lane);
  known.clock = streams_[lane].clock;
  known.context = streams_[lane].context;
  if (known.is_shared) learn(known.clock, Knowledge::assumed);
}

void Timeline::await(Lane lane, std::uint64_t event) {
  advance(lane);
  const auto found = events_.find(event);
  if (found == events_.end()) return;
  join(streams_[lane], found->second.clock);
  streams_[lane].awaited = found->second.record;
  if (found->second.is_shared) hold(lane);
}

void Timeline::share(std::uint64_t event, ContextId context) {
  Event& known = events_[event];
  known.context = context;
  known.is_shared = true;
  learn(known.clock, Knowledge::assumed);
}

Tick Timeline::close_gate(Lane lane) {
  Clock gated;
  gated.gate = advance(lane).tick;
  join(streams_[lane], gated);
  closed_.insert(gated.gate);
  return gated.gate;
}

void Timeline::hold(Lane lane) {
  Stream& stream = streams_[lane];
  const bool is_first = stream.last_gate == 0;
  stream.last_gate = close_gate(lane);
  if (is_first) {
    stream.first_gate = stream.last_gate;
  } else {
    open_gate(stream.last_gate);
  }
}

void Timeline::learn(Lane lane, Tick tick, Knowledge knowledge) {
  complete_[lane] = std::max(complete_[lane], tick);
  Stream& stream = streams_[lane];
  if (knowledge == Knowledge::waited && stream.last_gate != 0 && stream.last_gate <= tick) {
    open_gate(stream.first_gate);
    stream.last_gate = 0;
  }
}

void Timeline::learn(const Clock& clock, Knowledge knowledge) {
  if (is_gated(clock.gate)) assume_all_complete();
  for (const auto& [lane, tick] : clock.entries()) learn(lane, tick, knowledge);
}

void Timeline::complete(Lane lane, Knowledge knowledge) {
  Stream& stream = streams_[lane];
  learn(stream.clock, knowledge);
  learn(lane, stream.last, knowledge);
  if (knowledge == Knowledge::waited) stream.clock.clear();
  note_new_clock(stream);
}

void Timeline::complete_event(std::uint64_t event, Knowledge knowledge) {
  if (const auto found = events_.find(event); found != events_.end()) {
    learn(found->second.clock, knowledge);
  }
}

void Timeline::complete_context(ContextId context) {
  for (Lane lane = 0; lane < streams_.size(); ++lane) {
    const Stream& stream = streams_[lane];
    if (stream.context == context && !stream.clock.is_empty()) complete(lane, Knowledge::waited);
  }
}

}  // namespace cuguard::checks
