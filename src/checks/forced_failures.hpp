// Makes an allocation fail on purpose, to try the error paths of a program.
#pragma once

#include <atomic>

#include "checks/call.hpp"

namespace cuguard::checks {

class ForcedFailures {
 public:
  void on(Call& /*call*/, const events::FailAllocation& wish) {
    count_ = 0;
    wish_ = wish.nth_from_now;
  }

  void before(Call& call, const events::Demand& /*demand*/) {
    if (!call.is_judged()) return;
    State& state = call.state();
    const std::uint64_t wish = wish_;
    const std::uint64_t nth = wish != kNoWish ? wish : state.settings.failing_allocation;
    const bool is_nth = nth != 0 && ++count_ == nth;
    const std::uint64_t site = state.settings.failing_site;
    const bool is_at_site = site != 0 && state.host.fingerprint(call.stack()) == site &&
                            !has_failed_at_site_.exchange(true);
    if (!is_nth && !is_at_site) return;
    // A failure that a test asks for is no part of the run's story.
    if (is_at_site || state.settings.failing_allocation != 0) {
      state.host.note_forced_failure(call.stack());
    }
    call.mark_explained();
    call.answer(status::out_of_memory);
  }

 private:
  static constexpr std::uint64_t kNoWish = UINT64_MAX;

  std::atomic<std::uint64_t> wish_ = kNoWish;  // The program's, which overrides the option.
  std::atomic<std::uint64_t> count_ = 0;
  std::atomic<bool> has_failed_at_site_ = false;
};

}  // namespace cuguard::checks
