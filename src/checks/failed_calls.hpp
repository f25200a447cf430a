// Calls that fail for a reason that no other finding gives.
#pragma once

#include <set>

#include "checks/call.hpp"

namespace cuguard::checks {

class FailedCalls {
 public:
  void on(Call& call, const events::DriverStarted& /*start*/) {
    if (!is_listening_.exchange(true)) call.state().driver.listen(Call::take_explanation);
  }

  // An allocation that found no room, with who holds the memory.
  void after(Call& call, const events::Demand& demand) {
    if (call.status() == status::out_of_memory && !call.is_answered() && call.is_judged()) {
      call.report(out_of_memory(call.state(), demand, deserves_holders(call.stack())));
    }
  }

  void on(Call& call, const events::Failure& failure) const {
    if (failure.is_unmodelled) call.mark_unmodelled();
    if (!call.is_outermost() || !call.is_judged() || call.is_explained()) return;
    if (call.is_unmodelled()) {
      State& state = call.state();
      call.report(Finding(Kind::api_error).with_flag(Fact::is_unmodelled));
      state.lacks.note_failed_call(call.callee().name);
      state.note_skipped_work();
      return;
    }
    const Status status = failure.status;
    if (!call.is_written_by_user() || is_an_answer(call.callee(), status) ||
        call.state().current_context().faults.is_dead()) {
      return;
    }
    const bool is_cuda = call.layer() != Layer::library;
    if (is_cuda && is_listening_ && call.state().driver.lacks(DriverNeed::failure_reasons)) {
      call.state().host.note_unmet(bit_of(DriverNeed::failure_reasons));
    }
    call.report(
        Finding(is_cuda && status == status::out_of_memory ? Kind::out_of_memory : Kind::api_error)
            .with(Fact::error, failure.name())
            // A library may have got over what the driver told it.
            .with(Fact::explanation, is_cuda ? call.explanation() : "")
            .with_flag(Fact::is_without_gpu, is_cuda && (status == status::no_device ||
                                                         status == status::insufficient_driver)));
  }

 private:
  // Finding them takes a walk over all sites, and only the first finding at a stack is kept.
  bool deserves_holders(StackId stack) {
    constexpr std::size_t kMostStacks = 256;
    const auto stacks = stacks_with_holders_.lock();
    return stacks->size() < kMostStacks && stacks->insert(stack).second;
  }

  [[gnu::cold]] static Finding out_of_memory(State& state, const events::Demand& demand,
                                             bool with_holders) {
    constexpr std::size_t kMostHoldings = 64;
    Finding finding(Kind::out_of_memory);
    finding.bytes = demand.size;
    finding.with(Fact::size, demand.size).with(Fact::resource, demand.resource->name);
    const auto info =
        is_on_device(demand.resource->space) ? state.driver.memory_info() : std::nullopt;
    if (!info) return finding;
    const int device = state.driver.current_device();
    const auto tracker = state.tracker.lock();
    if (with_holders) {
      finding.with(tracker->sites.in_pools_on(device)).holdings =
          tracker->sites.largest(device, kMostHoldings);
    }
    return finding.with(Fact::device, device)
        .with(Fact::device_free_bytes, info->available)
        .with(Fact::device_total_bytes, info->total)
        .with(Fact::device_held_bytes, tracker->sites.bytes_on(device));
  }

  std::atomic<bool> is_listening_ = false;
  Locked<std::set<StackId>> stacks_with_holders_;
};

}  // namespace cuguard::checks
