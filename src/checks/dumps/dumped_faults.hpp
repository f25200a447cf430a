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

  static void before(Call& call, events::Launch& launch) {
    const track::Kernel* kernel =
        call.state().dumps ? call.state().kernels.find(launch.kernel) : nullptr;
    if (kernel != nullptr) log(call, launch, {kernel, call.stack(), launch.geometry});
  }

  static void before(Call& call, events::LaunchGraph& launch) {
    if (call.state().dumps) log(call, launch, {nullptr, call.stack()});
  }

  static void before(Call& call, const events::Release& /*release*/) { await_fault(call); }
  static void before(Call& call, const events::Unmap& /*unmap*/) { await_fault(call); }
  static void before(Call& call, const events::Destroy& /*destroy*/) { await_fault(call); }

  static void on(Call& call, const events::ContextEnded& ended) {
    if (const auto& dumps = call.state().dumps) dumps->launches.end_context(ended.context);
  }

  template <class Event>
  static void after(Call& call, [[maybe_unused]] const Event& event) {
    constexpr bool kMayWait = std::same_as<Event, events::Wait> ||
                              std::same_as<Event, events::Copy> ||
                              std::same_as<Event, events::Release>;
    if (!call.state().dumps) return;
    if constexpr (std::derived_from<Event, events::Run>) {
      if (event.number != 0) {
        call.state().dumps->launches.tell_end(event.number, call.context_of(event.stream),
                                              event.stream);
      }
    }
    if (kMayWait || !call.has_succeeded()) correct(call);
  }

 private:
  static void await_fault(Call& call) {
    if (const auto& dumps = call.state().dumps) dumps->await_fault();
  }

  [[gnu::cold]] static void log(Call& call, events::Run& run, const LaunchLog::Entry& entry) {
    run.number = call.state().dumps->launches.add(entry, call.context_of(run.stream), run.stream);
  }

  [[gnu::cold]] static void correct(Call& call) {
    if (call.layer() == Layer::library ||
        (!call.has_succeeded() && !status::kills_context(call.status()))) {
      return;
    }
    Dumps& dumps = *call.state().dumps;
    const Status fault = dumps.await_fault();
    const Status status = call.has_succeeded() ? fault : dumps.undisturbed(call.status());
    if (status != call.status()) call.correct(status);
  }
};

}  // namespace cuguard::checks
