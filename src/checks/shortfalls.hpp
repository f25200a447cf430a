// Names the work that the emulator has skipped or stopped.
#pragma once

#include "checks/call.hpp"
#include "model/simulation.hpp"
#include "text/strings.hpp"
#include "track/kernel.hpp"

namespace cuguard::checks {

// It is told from inside the simulated device, and so must ask that for nothing but its context.
struct Shortfalls {
  static void on(Call& call, const Shortfall& shortfall) {
    State& state = call.state();
    if (shortfall.kind == Shortfall::kLibraryCall && !does_maths(call.callee())) return;
    state.note_skipped_work();
    switch (shortfall.kind) {
      case Shortfall::kLibraryCall:
        state.host.note_kernel(call.callee().name, Omission::skipped_maths, "");
        break;
      case Shortfall::kEndlessKernel:
        state.current_context().faults.note_cause();
        state.host.report(endless(call, shortfall));
        break;
      default:
        state.lacks.note_skipped_kernel();
        state.host.note_kernel(shortfall.symbol,
                               shortfall.kind == Shortfall::kKernelWithoutPtx
                                   ? Omission::skipped_without_ptx
                                   : Omission::skipped_unmodelled,
                               shortfall.detail);
    }
  }

 private:
  // The rest only change or read a handle's settings.
  static bool does_maths(const Callee& callee) {
    return callee.effect == Effect::acts && !contains(callee.name, "Set") &&
           !contains(callee.name, "Get");
  }

  static Finding endless(Call& call, const Shortfall& shortfall) {
    Finding finding(Kind::gpu_fault);
    finding.with_flag(Fact::is_endless)
        .with(Fact::last_kernels, track::Kernel(std::string(shortfall.symbol), {}).name)
        .with(Fact::explanation, shortfall.detail);
    return call.sign(finding);
  }
};

}  // namespace cuguard::checks
