// The pieces that a program's own pool says that it hands out.
#pragma once

#include "checks/call.hpp"
#include "checks/findings.hpp"

namespace cuguard::checks {

struct Pools {
  static void on(Call& call, const events::PoolAllocate& piece) {
    const SiteKey site = call.site(resources::pool_memory, 0);
    call.state().inheritance.pages.add(piece.address, piece.size);
    call.state().tracker->pooled.add({piece.address, piece.size}, site);
  }

  static void on(Call& call, const events::PoolRelease& piece) {
    const track::CallSite site = call.call_site();
    const track::Release release =
        call.state().tracker->pooled.release(piece.address, Releaser::pool_free, site);
    if (release.outcome != track::Outcome::released) {
      call.report(finding_for(release, piece.address, Releaser::pool_free));
    }
  }
};

}  // namespace cuguard::checks
