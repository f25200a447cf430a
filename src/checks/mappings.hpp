// Unmapping virtual memory, which releases every mapping in a range.
#pragma once

#include <vector>

#include "checks/call.hpp"
#include "checks/findings.hpp"

namespace cuguard::checks {

struct Mappings {
  static void before(Call& call, events::Unmap& unmap) {
    const track::CallSite site = call.call_site();
    track::Release release;
    {
      const auto tracker = call.state().tracker.lock();
      for (const track::Item* block :
           tracker->blocks.overlapping(unmap.address, unmap.address + unmap.size)) {
        if (block->is_live() && &block->resource() == &resources::mapping) {
          unmap.mappings.push_back(block->address);
        }
      }
      for (const std::uint64_t address : unmap.mappings) {
        tracker->release(address, Releaser::unmap, site);
      }
      // Unmapping what is not mapped can succeed, so only a range that we know of is judged.
      if (!unmap.mappings.empty() || tracker->blocks.find(unmap.address) == nullptr) return;
      release = tracker->release(unmap.address, Releaser::unmap, site);
    }
    call.report(finding_for(release, unmap.address, Releaser::unmap));
  }

  static void after(Call& call, const events::Unmap& unmap) {
    if (call.status() != status::invalid_value) return;
    const auto tracker = call.state().tracker.lock();
    for (const std::uint64_t address : unmap.mappings) {
      const track::Item* block = tracker->blocks.find(address);
      if (block == nullptr || block->is_live()) continue;
      track::Item mapping = *block;
      mapping.is_owed = true;
      tracker->blocks.restore(mapping);
    }
  }
};

}  // namespace cuguard::checks
