// CUDA calls in a child that was forked after CUDA had started.
#pragma once

#include "checks/call.hpp"

namespace cuguard::checks {

// Destructors and exit handlers make such calls in a child that never meant to use CUDA.
constexpr bool is_teardown_or_query(Effect effect) {
  return effect == Effect::destroys || effect == Effect::releases || effect == Effect::asks ||
         effect == Effect::probes || effect == Effect::prepares;
}

class ForkUse {
 public:
  static void on(Call& call, const events::DriverStarted& /*start*/) {
    call.state().inheritance.process_with_cuda = getpid();
  }

  void on(Call& call, const events::Failure& /*failure*/) {
    if (!call.is_outermost() || !call.is_judged() || call.is_explained() ||
        !call.state().inheritance.is_forked_after_cuda()) {
      return;
    }
    call.mark_explained();
    if (is_teardown_or_query(call.callee().effect)) return;
    // Every later call fails for the same reason, so only the first place is reported.
    StackId first = 0;
    if (first_.compare_exchange_strong(first, call.stack()) || first == call.stack()) {
      call.report(Finding(Kind::fork_use));
    }
  }

 private:
  std::atomic<StackId> first_ = 0;
};

}  // namespace cuguard::checks
