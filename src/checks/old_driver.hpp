// Tells the host of each check that this run has to do without, since the driver lacks its calls.
#pragma once

#include "checks/call.hpp"

namespace cuguard::checks {

class OldDriver {
 public:
  void on(Call& call, const events::DriverStarted& /*start*/) {
    const State& state = call.state();
    const auto is_on = [&](DriverNeed need) {
      if (need == kernel_accesses) return state.twins != nullptr;
      if (need == kernel_races || need == graph_races) return state.races != nullptr;
      return need != fault_dumps || state.dumps != nullptr;
    };
    for (const DriverNeedRow& row : kDriverNeeds) {
      if (is_on(row.need) && state.driver.lacks(row.need)) unmet_ |= bit_of(row.need);
    }
  }

  void before(Call& call, const events::Launch& /*launch*/) const { tell(call, kOfKernels); }

  void on(Call& call, const events::Instantiate& /*made*/) const {
    tell(call, kOfKernels | bit_of(graph_races));
  }

 private:
  using enum DriverNeed;

  static constexpr std::uint32_t kOfKernels = bit_of(kernel_arguments) | bit_of(kernel_accesses) |
                                              bit_of(kernel_races) | bit_of(last_look) |
                                              bit_of(fault_dumps);

  void tell(Call& call, std::uint32_t needs) const {
    needs &= unmet_.load(std::memory_order_relaxed);
    if (needs != 0) call.state().host.note_unmet(needs);
  }

  std::atomic<std::uint32_t> unmet_ = 0;
};

}  // namespace cuguard::checks
