// Follows stream captures, during which cuguard does no GPU work of its own.
#pragma once

#include "checks/call.hpp"
#include "model/objects.hpp"

namespace cuguard::checks {

class Captures {
 public:
  static void before(Call& call, const events::BeginCapture& begin) {
    track::Context& context = call.state().context_of(begin.stream);
    call.state().contexts.count_capture();
    context.streams->begin_capture(begin.stream, begin.target);
  }

  static void after(Call& call, const events::BeginCapture& begin) {
    if (!call.has_succeeded()) end(call.state(), begin.stream);
  }

  // A capture that has gone wrong ends too, with an error.
  static void after(Call& call, events::EndCapture& ending) {
    State& state = call.state();
    if (call.has_succeeded() || !state.is_capturing(ending.stream)) {
      ending.target = end(state, ending.stream);
    }
  }

  // Asked before: afterwards the handle may be another stream's.
  static void before(Call& call, events::Destroy& destroy) {
    State& state = call.state();
    if (destroy.handle.resource != &resources::k_CUstream || !state.contexts.has_captures()) return;
    destroy.was_capturing = owner_of_capture(state, destroy.handle.value) != nullptr;
  }

  static void after(Call& call, const events::Destroy& destroy) {
    if (destroy.was_capturing && call.counts_as_release()) end(call.state(), destroy.handle.value);
  }

 private:
  static track::Context* owner_of_capture(State& state, StreamId stream) {
    if (stream == kPerThreadStream) return &state.current_context();
    track::Context* owner = nullptr;
    state.contexts.for_each([&](track::Context& context) {
      if (context.streams->began_capture(stream)) owner = &context;
    });
    return owner;
  }

  // Returns the capture's target.
  static std::uint64_t end(State& state, StreamId stream) {
    track::Context* owner = owner_of_capture(state, stream);
    const auto target = owner != nullptr ? owner->streams->end_capture(stream) : std::nullopt;
    if (target) state.contexts.discount_captures(1);
    return target.value_or(0);
  }
};

}  // namespace cuguard::checks
