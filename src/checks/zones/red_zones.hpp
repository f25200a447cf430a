// Writes and checks the red zones behind blocks.
//
// A zone in device memory is written on the stream of the next launch, just ahead of it. So the
// host never waits for it, and a block that no kernel could have touched costs nothing.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstring>
#include <set>

#include "checks/call.hpp"
#include "checks/zones/reading.hpp"
#include "track/red_zone.hpp"

namespace cuguard::checks {

class RedZones {
 public:
  void before(Call& call, events::Allocate& request) const {
    if (!request.may_pad || !call.is_judged() || call.is_passive()) return;
    const Resource& resource = *request.resource;
    // Where the CPU may not touch managed memory while any kernel runs, it cannot write a zone.
    if (resource.space == Space::managed &&
        !call.state().driver.has(driver::Feature::concurrent_managed_access)) {
      return;
    }
    const std::uint16_t zone = track::zone_size(request.size, resource.reach == Reach::shared);
    const std::uint64_t waste = track::zone_waste(request.size, zone);
    if (waste == 0 || waste_ + waste <= track::kZoneWasteBudget) request.padding = zone;
  }

  // A zone must never be the reason that a call finds no memory.
  static bool retry(Call& call, events::Allocate& request) {
    return call.status() == status::out_of_memory && std::exchange(request.padding, 0) != 0;
  }

  void after(Call& call, const events::Allocate& /*request*/) {
    if (!call.subject || call.subject->padding == 0) return;
    const track::Item& block = *call.subject;
    if (const std::uint64_t waste = track::zone_waste(block.size, block.padding)) waste_ += waste;
    call.state().watch_exit();
    if (is_written_by_cpu(block)) {
      std::memset(reinterpret_cast<void*>(block.end()), track::kZonePattern, block.padding);
      call.state().tracker->blocks.set_zone(block, track::Zone::written);
      return;
    }
    const auto unwritten = unwritten_.lock();
    (*unwritten)[block.address] = block.context;
    has_unwritten_ = true;
  }

  void before(Call& call, const events::Run& run) {
    if (has_unwritten_) write_unwritten(call.state(), run.stream);
  }

  void before(Call& call, const events::Release& release) {
    if (!call.subject || call.subject->padding == 0) return;
    State& state = call.state();
    track::Item& block = *call.subject;
    // Another thread may have been writing it while the block was released.
    if (block.zone == track::Zone::unwritten && !stop_writing(block)) {
      block.zone = state.tracker->blocks.zone_of(block);
    }
    if (release.stream != 0 || block.zone != track::Zone::written) return;
    const OwnWork work(state, block.context);
    if (!work || !call.wait_for_device()) return;
    if (auto overrun = check_zone(state, block, driver::Waiting::allowed)) {
      call.report(*std::move(overrun));
    }
  }

  void after(Call& call, const events::Release& /*release*/) {
    if (!call.subject) return;
    if (const std::uint64_t waste = track::zone_waste(call.subject->size, call.subject->padding)) {
      waste_ -= waste;
    }
  }

  static void on(Call& call, const events::ContextEnding& ending) {
    check_context(call.state(), ending.context, [&](Finding& overrun) { call.sign(overrun); });
  }

  void on(Call& /*call*/, const events::ContextEnded& ended) {
    erase_if(*unwritten_.lock(), [&](const auto& entry) { return entry.second == ended.context; });
  }

  static void on(Call& call, const events::Exit& /*exit*/) {
    std::set<ContextId> contexts;
    for (const track::Item& block : blocks_with_written_zones(call.state())) {
      contexts.insert(block.context);
    }
    for (const ContextId context : contexts) {
      check_context(call.state(), context, [](Finding& overrun) {
        overrun.with(Role::here, overrun.stack(Role::allocated));
      });
    }
  }

 private:
  // Returns whether the zone was still waiting.
  bool stop_writing(const track::Item& block) {
    const auto unwritten = unwritten_.lock();
    const bool was_waiting = unwritten->erase(block.address) != 0;
    has_unwritten_.store(!unwritten->empty(), std::memory_order_relaxed);
    return was_waiting;
  }

  void write_unwritten(State& state, StreamId stream) {
    const auto no_capture = state.contexts.exclude_captures();
    const ContextId own = no_capture ? state.driver.context_of(stream) : 0;
    if (own == 0) return;
    const ContextId context = state.contexts.of(own).id;
    const auto unwritten = unwritten_.lock();
    erase_if(*unwritten, [&](const auto& entry) {
      if (entry.second != context) return false;
      track::Item block;
      if (const auto tracker = state.tracker.lock();
          const track::Item* found = tracker->blocks.find(entry.first)) {
        block = *found;
      }
      if (block.padding != 0 && block.is_live() && block.zone == track::Zone::unwritten &&
          state.driver.fill(block.end(), track::kZonePattern, block.padding, stream)) {
        state.tracker->blocks.set_zone(block, track::Zone::written);
      }
      return true;
    });
    has_unwritten_ = !unwritten->empty();
    // A flat map keeps its room, all of which the next launch would walk.
    constexpr std::size_t kMostKept = 256;
    if (unwritten->bucket_count() > kMostKept) unwritten->rehash(0);
  }

  static std::vector<track::Item> blocks_with_written_zones(State& state) {
    std::vector<track::Item> blocks;
    const auto tracker = state.tracker.lock();
    for (const track::Item* block : tracker->blocks.overlapping(0, UINT64_MAX)) {
      if (block->is_live() && block->zone == track::Zone::written) blocks.push_back(*block);
    }
    return blocks;
  }

  // Checks every live block of a context, if it soon becomes idle, whoever's call this is.
  static void check_context(State& state, ContextId context,
                            const std::function<void(Finding&)>& place) {
    std::vector<track::Item> blocks = blocks_with_written_zones(state);
    std::erase_if(blocks, [&](const track::Item& block) { return block.context != context; });
    if (blocks.empty()) return;
    const OwnWork work(state, context);
    if (!work || !state.driver.becomes_idle()) return;
    for (const track::Item& block : blocks) {
      std::optional<Finding> overrun = check_zone(state, block, driver::Waiting::allowed);
      if (!overrun) continue;
      place(*overrun);
      state.host.report(*overrun);
    }
  }

  std::atomic<bool> has_unwritten_ = false;
  std::atomic<std::uint64_t> waste_ = 0;
  // Locked while zones are written, so that no block is freed in between.
  Locked<boost::unordered_flat_map<std::uint64_t, ContextId>, Rank::zones> unwritten_;
};

}  // namespace cuguard::checks
