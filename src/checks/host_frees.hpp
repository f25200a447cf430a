// The C and C++ libraries' ways to release memory, none of which is right for CUDA's.
#pragma once

#include "checks/call.hpp"
#include "checks/findings.hpp"

namespace cuguard::checks {

struct HostFrees {
  static void on(Call& call, const events::HostRelease& release) {
    if (!call.is_judged()) return;
    track::Item block;
    {
      const auto tracker = call.state().tracker.lock();
      track::Item* found = tracker->blocks.find(release.address);
      // The heap may have been given the addresses of a block that is gone.
      if (found == nullptr || !(found->is_live() || found->state == track::State::held)) return;
      if (is_registered(*found) && (found->address != release.address || !found->is_owed)) return;
      if (found->address == release.address) tracker->sites.settle(*found);
      block = *found;
    }
    call.report(
        about(block, block.is_live() ? Kind::mismatched_free : Kind::double_free, release.address)
            .with_flag(Fact::is_registered, is_registered(block)));
    // The heap would crash on memory that is not its own.
    if (!is_registered(block)) call.refuse();
  }

  static void on(Call& call, const events::HostUnmap& unmap) {
    State& state = call.state();
    // Allocators and runtimes unmap all the time, and must not queue behind CUDA's calls.
    if (!call.is_judged() || unmap.size == 0 ||
        !state.inheritance.pages.may_overlap(unmap.address, unmap.size)) {
      return;
    }
    std::optional<track::Item> last;
    for (const auto tracker = state.tracker.lock();
         track::Item * block :
         tracker->blocks.overlapping(unmap.address, unmap.address + unmap.size)) {
      if (!block->is_live() || !block->is_owed || !is_registered(*block) ||
          block->key().holder != Holder::program) {
        continue;
      }
      tracker->sites.settle(*block);
      last = *block;
    }
    if (last) {
      call.report(about(*last, Kind::mismatched_free)
                      .with(Fact::address, unmap.address)
                      .with_flag(Fact::is_registered));
    }
  }

 private:
  static bool is_registered(const track::Item& block) {
    return block.resource().space == Space::registered;
  }
};

}  // namespace cuguard::checks
