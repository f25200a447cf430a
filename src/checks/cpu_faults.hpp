// Explains a fault of the CPU on CUDA memory.
#pragma once

#include <chrono>
#include <thread>

#include "checks/call.hpp"
#include "checks/findings.hpp"

namespace cuguard::checks {

class CpuFaults {
 public:
  // In a signal's handler. Garbage collectors fault on purpose, and stop other threads, one of
  // which may hold the tracker's lock: so only a fault on CUDA's pages tries for it, and not for
  // long.
  static void on(Call& call, const events::CpuFault& fault) {
    State& state = call.state();
    // A crash inside a call that has been reported is the same bug.
    if (!state.inheritance.pages.may_contain(fault.address) || call.interrupts_an_error()) return;
    const std::optional<track::Item> block = try_to_find(state, fault.address);
    if (!block) return;
    const Space space = block->resource().space;
    const bool is_on_device =
        block->resource().reach == Reach::device || space == Space::virtual_memory;
    // Host memory that is live may be protected on purpose.
    if (!is_on_device && (block->is_live() || space == Space::registered)) return;
    state.host.report(about(*block,
                            is_on_device ? Kind::device_pointer_on_host : Kind::use_after_free,
                            fault.address)
                          .with(fault.is_write ? Use::cpu_write : Use::cpu_read)
                          .with(Role::here, state.host.capture_fault(fault.instruction)));
  }

 private:
  static std::optional<track::Item> try_to_find(State& state, std::uint64_t address) {
    constexpr int kTries = 1000;
    for (int tries = 0; !state.tracker.mutex().try_lock(); ++tries) {
      if (tries == kTries) return std::nullopt;
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    const decltype(state.tracker)::Guard tracker(state.tracker, std::adopt_lock);
    const track::Item* block = tracker->blocks.find(address);
    return block != nullptr ? std::optional(*block) : std::nullopt;
  }
};

}  // namespace cuguard::checks
