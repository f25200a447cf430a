// With --explain-faults: notes each launch, and gives the program the errors that it would have got
// without a dump. Its state is State::dumps.
#pragma once

#include <concepts>

#include "checks/call.hpp"
#include "checks/dumps/dumps.hpp"

namespace cuguard::checks {

class DumpedFaults {
 public:
  static void on(Call& call, const events::DriverStarted& /*start*/) {
    if (const auto& dumps = call.state().dumps) dumps->start();
  }

  static void on(Call& call, const events::DumpSettings& /*use*/) {
    if (const auto& dumps = call.state().dumps) dumps->stop();
  }

  static void before(Call& call, const events::Launch& launch) {
    const track::Kernel* kernel =
        call.state().dumps ? call.state().kernels.find(launch.kernel) : nullptr;
    if (kernel == nullptr) return;
    log(call, launch.stream,
        {.kernel = kernel,
         .geometry = launch.geometry,
         .hash = kernel->hash_of_launch(launch.arguments, launch.geometry)});
  }

  static void before(Call& call, const events::LaunchGraph& launch) {
    if (call.state().dumps) log(call, launch.stream, {});
  }

  static void on(Call& call, const events::StreamIdle& idle) {
    if (const auto& dumps = call.state().dumps) {
      const ContextId context = call.context_of(idle.stream);
      dumps->launches->forget_ended(context, track::unique_id(idle.stream));
    }
  }

  static void on(Call& call, const events::ContextIdle& idle) {
    if (const auto& dumps = call.state().dumps) {
      const ContextId context = idle.context != 0 ? idle.context : call.state().current_id();
      dumps->launches->forget_ended(context, std::nullopt);
    }
  }

  template <class Event>
  static void after(Call& call, const Event& /*event*/) {
    constexpr bool kMayWait = std::same_as<Event, events::Wait> ||
                              std::same_as<Event, events::Copy> ||
                              std::same_as<Event, events::Release>;
    if (call.state().dumps && (kMayWait || !call.has_succeeded())) correct(call);
  }

 private:
  [[gnu::cold]] static void log(Call& call, StreamId stream, LaunchLog::Entry entry) {
    entry.stack = call.stack();
    entry.context = call.context_of(stream);
    entry.stream = track::unique_id(stream);
    const bool is_captured = call.state().is_capturing(stream);
    call.state().dumps->launches->add(entry, is_captured);
  }

  [[gnu::cold]] static void correct(Call& call) {
    if (call.layer() == Layer::library ||
        (!call.has_succeeded() && !status::kills_context(call.status())))
      return;
    Dumps& dumps = *call.state().dumps;
    const Status fault = dumps.await_fault();
    const Status status = call.has_succeeded() ? fault : dumps.undisturbed(call.status());
    if (status != call.status()) call.correct(status);
  }
};

}  // namespace cuguard::checks
