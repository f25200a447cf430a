#include "checks/races/stream_races.hpp"

#include "checks/races/races.hpp"
#include "model/objects.hpp"

namespace cuguard::checks {
namespace {

// What a call with another finding does to memory is anybody's guess.
bool has_known_accesses(const Call& call) { return call.is_judged() && !call.is_explained(); }

// `touches_of` is called with the detector locked.
template <class Touched>
void queue(Call& call, StreamId stream, Operation operation, bool is_blocking, Touched touches_of) {
  Races& races = *call.state().races;
  operation.callee = &call.outermost();
  std::vector<Race> found = races.on_stream(call, stream, [&](Detector& detector, Lane lane) {
    const Touches& touches = touches_of();
    Timeline& timeline = detector.timeline;
    if (touches.writes_pinned) timeline.mark(lane, kSignals);
    const Stamp stamp = timeline.advance(lane);
    operation.stream = timeline.name_of(lane);
    if (!touches.link.waits && has_known_accesses(call)) {
      detector.add({touches.all.data(), touches.all.size()}, stamp, operation, touches.shortcut);
    }
    std::vector<Race> taken = detector.take_races();
    timeline.link(lane, touches.link);
    if (is_blocking) timeline.complete(lane, Knowledge::waited);
    return taken;
  });
  for (Race& race : found) {
    race.later.operation.stack = call.stack();
    races.report(call, race);
  }
}

void queue(Call& call, StreamId stream, Work work, const Touches& touches,
           bool is_blocking = false) {
  // One that is complete when it returns needs a stack only if it races.
  const bool needs_stack = !touches.all.empty() && !is_blocking && has_known_accesses(call);
  queue(call, stream, {.stack = needs_stack ? call.stack() : 0, .work = work}, is_blocking,
        [&]() -> const Touches& { return touches; });
}

void note_captured(Call& call, StreamId stream, Work work = Work::other,
                   std::span<const Touch> operands = {}) {
  State& state = call.state();
  if (!call.is_judged()) return;
  state.races->graphs.note(state.driver.last_captured(stream),
                           {.callee = &call.outermost(),
                            .stack = call.stack(),
                            .stream = name_of_stream(state, stream),
                            .work = work},
                           operands);
}

// Whether the call has given a stream work to do now. That of a capture is noted for its graph.
bool is_queued(Call& call, StreamId stream) {
  if (!call.state().races || stream == 0 || !call.has_succeeded()) return false;
  if (!call.state().is_capturing(stream)) return true;
  note_captured(call, stream);
  return false;
}

void queue_for_block(Call& call, StreamId stream, Action action) {
  if (!is_queued(call, stream)) return;
  Touches touches(call.state());
  if (call.subject) touches.add(*call.subject, action);
  queue(call, stream, Work::other, touches);
}

Work kind_of(const events::LibraryWork& work) {
  return work.owner.resource != nullptr ? Work::library : Work::other;
}

// Zero if it is not known, or was destroyed.
StreamId stream_of(State& state, const Handle& handle) {
  const auto tracker = state.tracker.lock();
  const track::Object* owner = tracker->objects.find(handle);
  if (owner == nullptr) return 0;
  const track::Object* stream = tracker->objects.find({&resources::k_CUstream, owner->stream});
  return stream == nullptr || stream->is_live() ? owner->stream : 0;
}

bool is_on_a_device(State& state, std::uint64_t address) {
  const std::optional<track::Item> block = state.find(address);
  return block && block->resource().reach == Reach::device;
}

}  // namespace

void StreamRaces::after(Call& call, const events::Copy& copy) {
  if (!is_queued(call, copy.stream)) return;
  Touches touches(call.state());
  bool is_blocking = copy.is_blocking;
  for (const Transfer& transfer : copy.transfers) {
    is_blocking |= touches.add(transfer, copy.is_async);
  }
  // On a default stream, a copy between devices waits for both.
  if (touches.has_several_devices && copy.stream <= kPerThreadStream) {
    call.state().races->detector->timeline.assume_all_complete();
  }
  queue(call, copy.stream, Work::other, touches, is_blocking);
}

void StreamRaces::after(Call& call, const events::Launch& launch) {
  if (!is_queued(call, launch.stream)) return;
  Races& races = *call.state().races;
  if (call.is_vendors()) return races.order(call, launch.stream, Link());
  const LoadedFootprint* footprint =
      races.footprints.find(call.context_of(launch.stream), launch.kernel);
  // An old driver does not tell a kernel's parameters, so any may lead to a flag.
  if (footprint == nullptr) return races.order(call, launch.stream, kSignals);
  if (footprint->uses.empty()) return races.order(call, launch.stream, footprint->link);
  const StackId stack = footprint->has_ptx && has_known_accesses(call) ? call.stack() : 0;
  queue(call, launch.stream, {.kernel = footprint->kernel, .stack = stack, .work = Work::kernel},
        false, [&]() -> const Touches& {
          return races.launches.touches_of(call.state(), *footprint, launch.arguments);
        });
}

void StreamRaces::after(Call& call, const events::Allocate& made) {
  queue_for_block(call, made.stream, Action::allocates);
}

void StreamRaces::after(Call& call, const events::Release& release) {
  if (release.address != 0) queue_for_block(call, release.stream, Action::frees);
  if (const auto& races = call.state().races; races && call.subject) {
    races->detector->forget(call.subject->serial);
  }
}

void StreamRaces::on(Call& call, const events::SetStream& set) {
  const auto tracker = call.state().tracker.lock();
  if (track::Object* owner = tracker->objects.find(set.handle)) owner->stream = set.stream;
}

void StreamRaces::begin(Call& call, events::LibraryWork& work) {
  State& state = call.state();
  if (!state.races) return;
  if (work.owner.resource != nullptr) work.stream = stream_of(state, work.owner);
  if (work.stream == 0) return;
  if (state.is_capturing(work.stream)) {
    work.captured_before = state.driver.last_captured(work.stream).node;
    return;
  }
  Touches touches(state);
  touches.add({work.touches.data(), work.touches.size()});
  queue(call, work.stream, kind_of(work), touches);
}

void StreamRaces::end(Call& call, const events::LibraryWork& work) {
  State& state = call.state();
  if (!state.races || work.stream == 0 || call.is_answered()) return;
  if (state.is_capturing(work.stream)) {
    // The last of the nodes that it has added stands for them all.
    if (call.has_succeeded() &&
        state.driver.last_captured(work.stream).node != work.captured_before) {
      note_captured(call, work.stream, kind_of(work), {work.touches.data(), work.touches.size()});
    }
  } else if (work.may_wait || !call.has_succeeded() ||
             (work.result != 0 && !is_on_a_device(state, work.result))) {
    state.races->order(call, work.stream, kSignals);
  }
}

void StreamRaces::before(Call& call, const events::Destroy& destroy) {
  const auto& races = call.state().races;
  if (races && destroy.handle.resource == &resources::k_CUarray) {
    races->detector->forget(kOfAnArray | destroy.handle.value);
  }
}

void StreamRaces::on(Call& call, const events::UnloadingCode& unload) {
  if (const auto& races = call.state().races) races->footprints.drop_code(unload.code);
}

void StreamRaces::on(Call& call, const events::ContextEnded& ended) {
  if (const auto& races = call.state().races) races->footprints.drop_context(ended.context);
}

}  // namespace cuguard::checks
