#include "checks/races/orderings.hpp"

#include "checks/races/races.hpp"
#include "model/objects.hpp"

namespace cuguard::checks {
namespace {

template <class Act>
void with_timeline(Call& call, Act act) {
  if (const auto& races = call.state().races) act(races->detector.lock()->timeline);
}

template <class Act>
void with_lane(Call& call, StreamId stream, Act act) {
  if (Races* races = races_on(call, stream)) {
    races->on_stream(call, stream,
                     [&](Detector& locked, Lane lane) { act(locked.timeline, lane); });
  }
}

}  // namespace

void Orderings::on(Call& call, const events::Order& order) {
  if (Races* races = races_on(call, order.stream)) races->order(call, order.stream, order.link);
}

void Orderings::on(Call& call, const events::Barrier& /*barrier*/) {
  with_timeline(call, [](Timeline& timeline) { timeline.assume_all_complete(); });
}

void Orderings::on(Call& call, const events::RecordEvent& record) {
  with_lane(call, record.stream,
            [&](Timeline& timeline, Lane lane) { timeline.record(record.event, lane); });
}

void Orderings::on(Call& call, const events::AwaitEvent& wait) {
  if (wait.stream == 0) {
    return with_timeline(
        call, [&](Timeline& timeline) { timeline.complete_event(wait.event, Knowledge::assumed); });
  }
  with_lane(call, wait.stream,
            [&](Timeline& timeline, Lane lane) { timeline.await(lane, wait.event); });
}

void Orderings::on(Call& call, const events::ShareEvent& share) {
  const ContextId context = call.state().current_id();
  with_timeline(call, [&](Timeline& timeline) { timeline.share(share.event, context); });
}

// It may tell any thread that it runs, and may wait for any. It can end before its call returns.
void Orderings::before(Call& call, events::HostFunction& function) {
  with_lane(call, function.stream, [&](Timeline& timeline, Lane lane) {
    timeline.mark(lane, kSignals);
    function.ticket = timeline.close_gate(lane);
  });
}

void Orderings::after(Call& call, const events::HostFunction& function) {
  if (!call.has_succeeded()) on(call, events::HostFunctionEnded{function.ticket});
}

void Orderings::on(Call& call, const events::HostFunctionEnded& ended) {
  with_timeline(call, [&](Timeline& timeline) { timeline.open_gate(ended.ticket); });
}

void Orderings::on(Call& call, const events::StreamIdle& idle) {
  with_lane(call, idle.stream, [](Timeline& timeline, Lane lane) {
    timeline.advance(lane);
    timeline.complete(lane, Knowledge::waited);
  });
}

void Orderings::on(Call& call, const events::ContextIdle& idle) {
  State& state = call.state();
  if (!state.races) return;
  const ContextId context =
      idle.context != 0 ? state.contexts.of(idle.context).id.load() : state.current_id();
  state.races->detector->timeline.complete_context(context);
}

void Orderings::on(Call& call, const events::EventDone& done) {
  with_timeline(
      call, [&](Timeline& timeline) { timeline.complete_event(done.event, Knowledge::waited); });
}

void Orderings::after(Call& call, const events::Release& release) {
  State& state = call.state();
  if (!state.races || release.stream != 0 || release.address == 0 || !call.has_succeeded()) return;
  const ContextId current = state.current_id();
  state.races->detector->timeline.complete_context(current);
  if (!call.subject) return;
  const Resource& resource = call.subject->resource();
  // Every device can reach it.
  if (resource.reach == Reach::shared) return on(call, events::Barrier{});
  if (resource.dies_with_context && call.subject->context != current) {
    on(call, events::ContextIdle{call.subject->context});
  }
}

void Orderings::after(Call& call, const events::Unmap& /*unmap*/) {
  if (call.has_succeeded()) on(call, events::ContextIdle{});
}

void Orderings::after(Call& call, const events::Destroy& destroy) {
  const Resource& resource = *destroy.handle.resource;
  if (call.has_succeeded() && (resource.is_library_handle || resource.space == Space::array)) {
    on(call, events::ContextIdle{});
  }
}

void Orderings::on(Call& call, const events::UnloadedCode& /*unload*/) {
  on(call, events::ContextIdle{});
}

// Before the driver does it: another thread may get this handle at once.
void Orderings::before(Call& call, const events::Destroy& destroy) {
  using namespace resources;
  const Handle& handle = destroy.handle;
  if (handle.resource == &k_CUstream) {
    with_timeline(call, [&](Timeline& timeline) { timeline.end({handle.value, 0}); });
  } else if (handle.resource == &k_CUevent || handle.resource == &k_CUgraphExec) {
    with_timeline(call, [&](Timeline& timeline) { timeline.forget(handle.value); });
  }
}

void Orderings::on(Call& call, const events::ContextEnded& ended) {
  with_timeline(call, [&](Timeline& timeline) { timeline.end_context(ended.context); });
}

}  // namespace cuguard::checks
