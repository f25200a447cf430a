// A stream-ordered free of a block that has a red zone.
//
// The call must not wait, and the zone cannot be read until the work before it is done. Nor can the
// block be freed yet: the write of its zone may still be queued on another stream. So it is held,
// and looked at when a later call finds that work done.
#pragma once

#include <list>

#include "checks/call.hpp"
#include "checks/zones/reading.hpp"

namespace cuguard::checks {

class AsyncFrees {
 public:
  void before(Call& call, const events::Release& release) {
    if (release.stream == 0 || !call.subject) return;
    State& state = call.state();
    const track::Item& block = *call.subject;
    if (block.zone != track::Zone::written || block.resource().space != Space::device) return;
    Pending free{block, call.call_site(), call.is_judged()};
    if (const OwnWork work(state, block.context); work) {
      free.all_work = state.driver.mark(0);
      // The context is dead, and the call is to say so.
      if (free.all_work == 0 && state.driver.fault() != status::success) return;
      free.own_work = state.driver.mark(release.stream);
    }
    state.tracker->blocks.set_state(block, track::State::held);
    pending_->push_back(free);
    has_pending_ = true;
    call.answer(status::success);
  }

  void after(Call& call, const events::Release& /*release*/) { settle(call); }
  void before(Call& call, const events::Demand& /*demand*/) { settle(call); }
  void on(Call& call, const events::StreamIdle& /*idle*/) { settle(call); }
  // With an old driver, only a wait for all of a context's work shows that it is done.
  void on(Call& call, const events::ContextIdle& /*idle*/) {
    const bool is_blind = has_pending_ && call.state().driver.lacks(DriverNeed::last_look);
    settle(call, is_blind ? Urgency::last_call : Urgency::none);
  }
  void on(Call& call, const events::ContextEnding& /*ending*/) { settle(call, Urgency::last_call); }
  void on(Call& call, const events::Exit& /*exit*/) { settle(call, Urgency::last_call); }

  // Makes room for the quarantine's retry, which comes next.
  template <class Event>
  bool retry(Call& call, const Event& /*event*/) {
    if (call.status() == status::out_of_memory && call.layer() == Layer::driver) {
      settle(call, Urgency::last_call);
    }
    return false;
  }

  void on(Call& call, const events::FreeMemory& free) {
    if (!has_pending_) return;
    const ContextId context = call.state().current_id();
    for (const auto pending = pending_.lock(); const Pending& each : *pending) {
      if (each.block.context == context) free.bytes += each.block.size;
    }
  }

  void on(Call& /*call*/, const events::ContextEnded& ended) {
    pending_->remove_if([&](const Pending& each) { return each.block.context == ended.context; });
  }

 private:
  struct Pending {
    track::Item block;
    track::CallSite call;
    bool is_judged;
    driver::Mark all_work = 0;  // Both are zero for a free during a capture.
    driver::Mark own_work = 0;  // Its stream's.
  };

  // At the last call a kernel that never ends must not keep the block from the program.
  enum class Urgency { none, last_call };

  void settle(Call& call, Urgency urgency = Urgency::none) {
    if (has_pending_) settle_pending(call.state(), urgency);
  }

  [[gnu::cold]] void settle_pending(State& state, Urgency urgency) {
    const auto no_capture = state.contexts.exclude_captures();
    if (!no_capture && urgency == Urgency::none) return;
    std::list<Pending> taken;
    pending_->swap(taken);
    ContextId awaited = 0;
    state.driver.despite_captures([&] {
      for (auto each = taken.begin(); each != taken.end();) {
        const driver::ContextScope scope(state.driver, each->block.context);
        if (each->all_work == 0 && no_capture) each->all_work = state.driver.mark(0);
        if (urgency == Urgency::last_call && no_capture &&
            std::exchange(awaited, each->block.context) != each->block.context) {
          state.driver.becomes_idle();
        }
        const bool is_done = state.driver.is_past(each->all_work);
        if (!is_done && urgency == Urgency::none) break;
        const bool may_go = is_done || state.driver.is_past(each->own_work);
        if (may_go) finish(state, *each, is_done);
        each = may_go ? taken.erase(each) : std::next(each);
      }
    });
    const auto pending = pending_.lock();
    pending->splice(pending->begin(), taken);
    has_pending_ = !pending->empty();
  }

  static void finish(State& state, const Pending& free, bool is_zone_written) {
    const track::Item& block = free.block;
    state.driver.forget(free.all_work);
    state.driver.forget(free.own_work);
    auto overrun = is_zone_written && free.is_judged
                       ? check_zone(state, block, driver::Waiting::forbidden)
                       : std::nullopt;
    if (overrun) {
      state.host.report(overrun->with(Fact::call, free.call.api).with(Role::here, free.call.stack));
    }
    // Making room in the quarantine would wait for the device.
    if (track::Quarantine::can_hold_memory_of(block, state.settings.quarantine_bytes) &&
        state.contexts.of(block.context).quarantine->add_if_it_fits({block})) {
      return;
    }
    state.tracker->blocks.set_state(block, track::State::releasing);
    state.driver.release_idle(block.address);
    state.tracker->blocks.set_state(block, track::State::freed);
  }

  std::atomic<bool> has_pending_ = false;
  Locked<std::list<Pending>> pending_;  // Oldest first.
};

}  // namespace cuguard::checks
