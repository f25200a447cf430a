// All that one process knows about the order of its work.
#pragma once

#include "checks/call.hpp"
#include "checks/races/detector.hpp"
#include "checks/races/graph_plans.hpp"
#include "checks/races/recent_launches.hpp"

namespace cuguard::checks {

class Races {
 public:
  explicit Races(State& state)
      : footprints(state), graphs(state, footprints), detector(state.settings.streams) {}

  // Calls `act` with the locked detector and the stream's lane.
  template <class Act>
  auto on_stream(Call& call, StreamId stream, Act act) {
    const Timeline::Key key{track::unique_id(stream),
                            stream <= kPerThreadStream ? call.context_of(stream) : 0};
    if (const auto locked = detector.lock(); const auto lane = locked->timeline.find(key)) {
      return act(*locked, *lane);
    }
    const auto [context, name] = ask_about(call, stream);
    const auto locked = detector.lock();
    const std::optional<Lane> lane = locked->timeline.find(key);
    return act(*locked, lane ? *lane : locked->timeline.begin(key, context, name));
  }

  // For work that touches no memory that is known.
  void order(Call& call, StreamId stream, Link link) {
    if (!link.waits && !link.signals && !detector.peek().timeline.needs_mark(stream)) return;
    on_stream(call, stream, [=](Detector& locked, Lane lane) { locked.timeline.mark(lane, link); });
  }

  void report(Call& call, const Race& race);

  Footprints footprints;
  GraphPlans graphs;
  Locked<Detector> detector;
  RecentLaunches launches;  // The detector's lock guards it.

 private:
  static std::pair<ContextId, StreamName> ask_about(Call& call, StreamId stream);
};

// It asks the driver nothing, and so takes any stream that was made for a non-blocking one.
StreamName name_of_stream(State& state, StreamId stream);

// Null if streams are not checked; and for a stream that is capturing, whose work is not queued.
inline Races* races_on(Call& call, StreamId stream) {
  Races* races = call.state().races.get();
  return races != nullptr && !call.state().is_capturing(stream) ? races : nullptr;
}

}  // namespace cuguard::checks
