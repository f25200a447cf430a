// The tensors that a framework's pool hands out. Its frees are always right, and so not judged.
#pragma once

#include "checks/call.hpp"

namespace cuguard::checks {

struct Tensors {
  static void on(Call& call, const events::TensorMade& made) {
    State& state = call.state();
    const SiteKey site = call.site(resources::tensor, 0);
    state.tracker->add_tensor({made.address, made.size}, made.room, site,
                              state.contexts.has_captures());
  }

  static void on(Call& call, const events::TensorFreed& freed) {
    const track::CallSite site = call.call_site();
    call.state().tracker->release_tensor(freed.address, site);
  }

  static void on(Call& call, const events::TensorIsBlock& made) {
    const auto tracker = call.state().tracker.lock();
    const track::Item* block = tracker->blocks.find(made.address);
    if (block != nullptr && block->is_live() && block->address == made.address) {
      tracker->sites.assign(*block->site, call.callee().name, PoolPart::tensor);
    }
  }
};

}  // namespace cuguard::checks
