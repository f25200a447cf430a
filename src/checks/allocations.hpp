// Tracks each new block, which is a leak unless it is released.
#pragma once

#include "checks/call.hpp"
#include "model/objects.hpp"

namespace cuguard::checks {

class Allocations {
 public:
  static void after(Call& call, const events::Allocate& made) {
    if (!call.has_succeeded() || made.address == 0) return;
    State& state = call.state();
    if (made.stream == 0) {
      add(call, *made.resource,
          {made.address, made.size, state.current_id(), made.padding, made.pitch});
    } else if (!state.is_capturing(made.stream)) {
      // A pool that the program made may be on the host.
      const bool is_on_host = made.pool != 0 && state.probe(made.address) == Where::shared;
      add(call, is_on_host ? resources::host_pool_memory : *made.resource,
          {made.address, made.size, made.pool});
    }
  }

  static void on(Call& call, const events::Adopt& made) {
    if (made.size == 0) return;
    const ContextId context = made.resource->dies_with_context ? call.state().current_id() : 0;
    add(call, *made.resource, {made.address, made.size, context});
  }

  static void on(Call& call, const events::Import& opened) {
    const std::uint64_t end = call.state().driver.end_of_allocation(opened.address);
    // Opening a handle again gives the same memory, and takes a close of its own.
    if (end == 0 || call.state().tracker->blocks.retain(opened.address, call.is_vendors())) return;
    on(call, events::Adopt{opened.resource, opened.address, end - opened.address});
  }

  static void after(Call& call, const events::Destroy& destroy) {
    if (destroy.handle.resource == &resources::k_CUmemoryPool && call.has_succeeded()) {
      call.state().tracker->blocks.end_pool(destroy.handle.value);
    }
  }

 private:
  static void add(Call& call, const Resource& resource, const track::Extent& extent) {
    State& state = call.state();
    const SiteKey site = call.site(resource, state.driver.current_device());
    state.inheritance.pages.add(extent.address, extent.size + extent.padding);
    const auto tracker = state.tracker.lock();
    call.subject = tracker->blocks.add(extent, site);
  }
};

}  // namespace cuguard::checks
