// Keeps red zones and the quarantine out of what the driver says about memory.
#pragma once

#include "checks/call.hpp"

namespace cuguard::checks {

struct Queries {
  // The driver is asked about this instead of an address that only cuguard keeps valid, and so
  // gives exactly the answer that it has for memory that it does not know.
  static constexpr std::uint64_t kNoMemory = 0x1000;

  static void before(Call& call, events::Query& query) {
    State& state = call.state();
    if (call.is_passive() || !state.inheritance.pages.may_contain(query.address)) return;
    const auto tracker = state.tracker.lock();
    const auto blocks = tracker->blocks.overlapping(query.address, query.address + 1);
    if (blocks.empty()) return;
    const track::Item& block = *blocks[0];
    if (block.is_live() && query.address < block.end()) {
      query.size = block.size;
      query.padding = block.padding;
    } else if (block.is_live() || block.state == track::State::held) {
      query.asked = kNoMemory;
    }
  }

  // Another process may keep using it, so its free will be forwarded at once.
  static void after(Call& call, const events::Export& query) {
    if (!call.has_succeeded() || query.size == 0) return;
    const auto tracker = call.state().tracker.lock();
    if (track::Item* block = tracker->blocks.find(query.address)) block->is_exported = true;
  }

  static void on(Call& call, const events::FreeMemory& free) {
    free.bytes += call.state().reclaimable_bytes();
  }
};

}  // namespace cuguard::checks
