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

// A graph goes on writing to the tensors that were freed in its private pool, and torch.compile
// hands those out as results. So nothing there is remembered as freed.
void Tracker::mark_captured(Item& segment) {
  segment.is_captured = true;
  for (Item* piece : pooled.overlapping(segment.address, segment.end())) {
    piece->is_captured = true;
    if (!piece->is_live()) pooled.forget(piece->address, piece->end());
  }
}

void Tracker::add_tensor(Range bytes, std::uint64_t room, SiteKey key, bool is_captured) {
  Item* const first = blocks.find(bytes.address);
  if (first == nullptr || !first->is_live() || !is_on_device(first->resource().space)) return;
  const std::uint64_t end = bytes.address + room;
  const auto note_segment = [&](Item& segment) {
    sites.assign(*segment.site, key.api, PoolPart::segment);
    if (is_captured && !segment.is_captured) mark_captured(segment);
    is_captured = segment.is_captured;
  };
  if (end <= first->end()) {
    note_segment(*first);
  } else {
    // An expandable segment is many mappings.
    for (Item* mapping : blocks.overlapping(bytes.address, end)) note_segment(*mapping);
  }
  key.resource =
      first->resource().reach == Reach::shared ? &resources::shared_tensor : &resources::tensor;
  key.device = first->key().device;
  if (room > bytes.size) pooled.forget(bytes.address + bytes.size, end);
  Item& tensor = pooled.add({bytes.address, bytes.size}, key);
  tensor.is_captured = is_captured;
  sites.assign(*tensor.site, key.api, PoolPart::tensor);
  sites.settle(tensor);
  last_tensor_ = tensor.serial;
}

void Tracker::release_tensor(std::uint64_t address, const CallSite& call) {
  Item* tensor = pooled.find(address);
  if (tensor == nullptr || !tensor->is_tensor() || !tensor->is_live()) return;
  if (tensor->is_captured) return pooled.forget(tensor->address, tensor->end());
  if (tensor->is_in_graph) ++tensors_of_graphs_;
  if (tensor->address == address) pooled.release(*tensor, call);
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
