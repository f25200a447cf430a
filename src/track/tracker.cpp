#include "track/tracker.hpp"

namespace cuguard::track {

void Tracker::lose_pooled(const Item& arena, const CallSite& call) {
  std::vector<std::uint64_t> addresses;
  for (const Item* item : pooled.overlapping(arena.address, arena.end())) {
    if (item->is_live()) addresses.push_back(item->address);
  }
  for (const std::uint64_t address : addresses) pooled.lose(*pooled.find(address), call);
  pooled.forget(arena.address, arena.end());
}

Release Tracker::release(std::uint64_t address, Releaser releaser, const CallSite& call,
                         bool is_under_way) {
  Release result = blocks.release(address, releaser, call, is_under_way);
  if (result.outcome == Outcome::released && !pooled.empty()) lose_pooled(*result.item, call);
  return result;
}

void Tracker::lose_context(std::uint64_t context, const CallSite& call) {
  if (!pooled.empty()) {
    for (const Item* arena : blocks.overlapping(0, UINT64_MAX)) {
      const bool dies = arena->context == context && arena->resource().dies_with_context;
      if (dies && arena->is_live()) lose_pooled(*arena, call);
    }
  }
  blocks.lose_context(context, call);
  objects.lose_context(context, call);
}

}  // namespace cuguard::track
