// Holds freed memory back from the driver, so that a stale pointer has no new owner.
#pragma once

#include "checks/call.hpp"
#include "text/bytes.hpp"
#include "track/red_zone.hpp"

namespace cuguard::checks {

class Quarantine {
 public:
  void before(Call& call, const events::Release& release) {
    if (!call.subject || !is_guarded(call, *call.subject)) return;
    const track::Item& block = *call.subject;
    if (release.stream != 0 || block.is_exported || is_too_large(call, block)) return;
    const OwnWork work(call.state(), block.context);
    if (!work || !call.wait_for_device()) return;
    hold(call.state(), {block});
    call.answer(status::success);
  }

  // Of a large block, which the driver has freed, only the addresses are held.
  void after(Call& call, const events::Release& release) {
    if (!call.subject || call.is_answered() || !call.has_succeeded() || release.stream != 0) return;
    State& state = call.state();
    const track::Item& block = *call.subject;
    const bool has_whole_pages =
        block.address % track::kDevicePage == 0 && block.size > track::kDevicePage;
    if (!has_whole_pages || !is_guarded(call, block) || block.is_exported ||
        !is_too_large(call, block) || block.resource().space != Space::device ||
        state.settings.quarantine_bytes == 0) {
      return;
    }
    const OwnWork work(state, block.context);
    if (work && state.driver.reserve(block.address, reserved_size(block))) {
      hold(state, {block, true});
    }
  }

  // The quarantine must never be the reason that a call finds no memory. That it is empty now says
  // nothing: another thread may have emptied it since the call failed.
  template <class Event>
  bool retry(Call& call, const Event& /*event*/) {
    if (call.status() != status::out_of_memory || call.layer() != Layer::driver ||
        !call.is_first_attempt() || call.is_passive()) {
      return false;
    }
    give_up_all(call.state());
    return true;
  }

  void on(Call& call, const events::ContextEnding& ending) {
    give_up(call.state(), ending.context, true);
  }
  void on(Call& call, const events::ContextEnded& ended) {
    give_up(call.state(), ended.context, false);
  }

 private:
  static bool is_guarded(const Call& call, const track::Item& block) {
    const Resource* resource = &block.resource();
    const bool is_own_memory = resource == &resources::device_memory ||
                               resource == &resources::managed_memory ||
                               resource == &resources::pinned_memory;
    return is_own_memory && block.key().holder == Holder::program && !call.is_passive();
  }

  static bool is_too_large(const Call& call, const track::Item& block) {
    return !track::Quarantine::can_hold_memory_of(block, call.state().settings.quarantine_bytes);
  }

  static std::uint64_t reserved_size(const track::Item& block) {
    return round_up(block.size, track::kDevicePage);
  }

  // A context that is gone has taken its memory with it.
  static void give_back(State& state, const track::Held& held, bool is_context_alive) {
    const track::Item& block = held.block;
    state.tracker->blocks.set_state(block, track::State::releasing);
    if (held.is_reservation) {
      state.driver.unreserve(block.address, reserved_size(block));
    } else if (is_context_alive) {
      state.driver.release(block.address, block.resource().releaser);
    }
    state.tracker->blocks.set_state(block, track::State::freed);
  }

  void hold(State& state, const track::Held& held) {
    state.tracker->blocks.set_state(held.block, track::State::held);
    const std::shared_lock lock(returns_);
    const track::Quarantine::Evicted evicted =
        state.contexts.of(held.block.context).quarantine->add(held);
    for (const track::Held& old : evicted) give_back(state, old, true);
  }

  void give_up(State& state, ContextId context, bool is_alive) {
    const std::lock_guard lock(returns_);
    const std::vector<track::Held> all = state.contexts.of(context).quarantine->take_all();
    for (const track::Held& held : all) give_back(state, held, is_alive);
  }

  [[gnu::cold]] void give_up_all(State& state) {
    state.driver.despite_captures([&] {
      state.contexts.for_each(
          [&](const track::Context& context) { give_up(state, context.id, true); });
    });
  }

  // Held while blocks are on their way from a quarantine to the driver. Taking it whole waits until
  // all of those have arrived.
  SharedMutex<Rank::returns> returns_;
};

}  // namespace cuguard::checks
