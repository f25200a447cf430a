// Everything that one process holds. Keep it in a Locked.
#pragma once

#include "track/blocks.hpp"
#include "track/objects.hpp"
#include "track/sites.hpp"

namespace cuguard::track {

struct Tracker {
  explicit Tracker(SiteRecorder& recorder) : sites(recorder) {}

  // The innermost block that holds `address`.
  [[nodiscard]] Item* find(std::uint64_t address) {
    Item* inner = pooled.empty() ? nullptr : pooled.find(address);
    return inner != nullptr ? inner : blocks.find(address);
  }

  // Blocks::release, after which what a pool had carved from the block is gone too.
  Release release(std::uint64_t address, Releaser releaser, const CallSite& call,
                  bool is_under_way = false);

  void lose_context(std::uint64_t context, const CallSite& call);

  Sites sites;
  Blocks blocks{sites};
  Blocks pooled{sites};  // What the program's own pools hand out from `blocks`.
  Objects objects{sites};

 private:
  void lose_pooled(const Item& arena, const CallSite& call);
};

}  // namespace cuguard::track
