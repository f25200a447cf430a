#include "checks/races/graph_races.hpp"

#include "checks/races/races.hpp"

namespace cuguard::checks {

void GraphRaces::on(Call& call, const events::AddNode& added) {
  if (const auto& races = call.state().races; races && call.is_judged()) {
    races->graphs.note(added, {.callee = &call.outermost(), .stack = call.stack()}, {});
  }
}

void GraphRaces::on(Call& call, const events::Instantiate& made) {
  if (const auto& races = call.state().races) races->graphs.instantiate(call, made);
}

void GraphRaces::on(Call& call, const events::ChangeNode& change) {
  if (const auto& races = call.state().races) races->graphs.change(call, change);
}

void GraphRaces::on(Call& call, const events::EnableNode& change) {
  if (const auto& races = call.state().races) races->graphs.enable(change);
}

void GraphRaces::after(Call& call, const events::LaunchGraph& launch) {
  Races* races = call.has_succeeded() ? races_on(call, launch.stream) : nullptr;
  if (races == nullptr) return;
  std::vector<Race> found;
  const std::shared_ptr<const GraphWork> work = races->graphs.work_of(launch.executable, found);
  const bool has_accesses = !work->accesses.empty() && call.is_judged();
  const StackId stack = has_accesses || !found.empty() ? call.stack() : 0;
  for (Race& race : found) race.later.operation.graph_launched_at = stack;
  races->on_stream(call, launch.stream, [&](Detector& detector, Lane lane) {
    Timeline& timeline = detector.timeline;
    // The launches of one graph follow each other, whatever their streams.
    timeline.await(lane, launch.executable);
    const Stamp stamp = timeline.advance(lane);
    for (const Access& access : work->accesses) {
      Operation operation = access.operation;
      operation.stream = timeline.name_of(lane);
      operation.graph_launched_at = stack;
      if (has_accesses) detector.add(access, stamp, operation);
    }
    std::ranges::copy(detector.take_races(), std::back_inserter(found));
    timeline.link(lane, work->link);
    timeline.record(launch.executable, lane);
  });
  for (const Race& race : found) {
    if (call.is_judged()) races->report(call, race);
  }
}

void GraphRaces::before(Call& call, const events::Destroy& destroy) {
  if (const auto& races = call.state().races) races->graphs.forget(destroy.handle);
}

}  // namespace cuguard::checks
