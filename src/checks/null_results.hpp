// Remembers the allocations that failed, so that a finding about a null pointer can name its cause.
#pragma once

#include "checks/call.hpp"

namespace cuguard::checks {

struct NullResults {
  static void on(Call& call, const events::Result& result) {
    if (!call.is_outermost()) return;
    call.wish().address = result.place;
    call.state().failed_allocations.forget(result.place);
  }

  static void before(Call& call, const events::Demand& demand) { call.wish().size = demand.size; }

  static void on(Call& call, const events::Failure& failure) {
    const Range wish = call.wish();
    if (!call.is_outermost() || (wish.address == 0 && call.callee().effect != Effect::creates)) {
      return;
    }
    State& state = call.state();
    if (track::Faults& faults = state.current_context().faults; faults.is_dead()) {
      faults.note_refusal();
    } else if (wish.address != 0 && call.is_judged()) {
      state.failed_allocations.add({wish.address, wish.size, call.call_site(), failure.name()});
    }
  }
};

}  // namespace cuguard::checks
