#include "track/tracker.hpp"

namespace cuguard::track {

void Tracker::lose_pooled(const Item& arena, const Event& event) {
  std::vector<std::uint64_t> addresses;
  for (const Item* item : pooled.overlapping(arena.address, arena.end())) {
    if (item->is_live()) addresses.push_back(item->address);
  }
  for (const std::uint64_t address : addresses) pooled.lose(*pooled.find(address), event);
  pooled.forget(arena.address, arena.end());
}

Release Tracker::release(std::uint64_t address, Releaser releaser, const Event& event) {
  Release result = blocks.release(address, releaser, event);
  if (result.is_proper() && !pooled.empty()) lose_pooled(*result.item, event);
  return result;
}

void Tracker::lose_context(std::uint64_t context, const Event& event) {
  if (!pooled.empty()) {
    for (const Item* arena : blocks.overlapping(0, UINT64_MAX)) {
      const bool dies = arena->context == context && arena->resource().dies_with_context;
      if (dies && arena->is_live()) lose_pooled(*arena, event);
    }
  }
  blocks.lose_context(context, event);
  objects.lose_context(context, event);
}

}  // namespace cuguard::track
