// Calls that fail for a reason that no other finding gives.
#pragma once

#include "checks/call.hpp"

namespace cuguard::checks {

class FailedCalls {
 public:
  // An allocation that found no room, with who holds the memory.
  static void after(Call& call, const events::Demand& demand) {
    if (call.status() == status::out_of_memory && !call.is_answered() && call.is_judged()) {
      call.report(out_of_memory(call.state(), demand));
    }
  }

  static void on(Call& call, const events::Failure& failure) {
    if (!call.is_outermost() || !call.is_judged() || call.is_explained()) return;
    if (failure.is_unmodelled) {
      call.report(Finding(Kind::api_error).with_flag(Fact::is_unmodelled));
      return;
    }
    const Status status = failure.status;
    if (!call.is_written_by_user() || is_an_answer(*call.callee().api, status) ||
        call.state().current_context().faults.is_dead()) {
      return;
    }
    const bool is_cuda = call.layer() != Layer::library;
    call.report(
        Finding(is_cuda && status == status::out_of_memory ? Kind::out_of_memory : Kind::api_error)
            .with(Fact::error, failure.name())
            .with_flag(Fact::is_without_gpu, is_cuda && (status == status::no_device ||
                                                         status == status::insufficient_driver)));
  }

 private:
  // Answers that programs ask for on purpose.
  static bool is_an_answer(const Api& api, Status status) {
    if (api.layer != Layer::library) {
      return status == status::not_ready || status == status::peer_access_already_enabled ||
             status == status::shut_down;
    }
    // cuDNN refines its statuses within each thousand.
    return status == api.not_supported ||
           (api.not_supported >= 1000 && status / 1000 == api.not_supported / 1000);
  }

  [[gnu::cold]] static Finding out_of_memory(State& state, const events::Demand& demand) {
    constexpr std::size_t kMostHoldings = 64;
    Finding finding(Kind::out_of_memory);
    finding.bytes = demand.size;
    finding.with(Fact::size, demand.size).with(Fact::resource, demand.resource->name);
    const auto info =
        is_on_device(demand.resource->space) ? state.driver.memory_info() : std::nullopt;
    if (!info) return finding;
    const int device = state.driver.current_device();
    const auto tracker = state.tracker.lock();
    finding.holdings = tracker->sites.largest(device, kMostHoldings);
    return finding.with(Fact::device, device)
        .with(Fact::device_free_bytes, info->available)
        .with(Fact::device_total_bytes, info->total)
        .with(Fact::device_held_bytes, tracker->sites.bytes_on(device));
  }
};

}  // namespace cuguard::checks
