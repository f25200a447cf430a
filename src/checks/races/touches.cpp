#include "checks/races/touches.hpp"

namespace cuguard::checks {

Touches::Location Touches::Block::location() const {
  const Space space = site != nullptr ? site->resource->space : Space::device;
  if (space == Space::pinned || space == Space::registered) return Location::pinned;
  return space == Space::managed ? Location::managed : Location::device;
}

std::optional<Touches::Block> Touches::block_at(std::uint64_t address,
                                                track::Tracker& tracker) const {
  for (const Range& own : graphs_own_) {
    if (address - own.address < own.size) return Block{kGraphsOwn, own};
  }
  const track::Item* outer = tracker.blocks.find(address);
  const track::Item* inner =
      outer != nullptr && !tracker.pooled.empty() ? tracker.find(address) : outer;
  if (outer == nullptr || !outer->is_live() || address >= outer->end()) return std::nullopt;
  return Block{outer->serial, {inner->address, inner->size}, inner->pitch, &outer->key()};
}

void Touches::add_somewhere_in(const Block& block, Action action, Share share) {
  all.emplace_back(PlacedTouch{{Rows(block.bytes, block.pitch), action, share}, block.key});
}

std::optional<Touches::Block> Touches::add(const Touch& touch, track::Tracker& tracker) {
  const std::optional<Block> first = block_at(touch.rows.start(), tracker);
  if (!first) return first;
  // One with no size is somewhere in its block, or frees all of that.
  if (touch.rows.start() == touch.rows.end()) {
    const Share least = touch.action == Action::frees ? Share::all : Share::some;
    add_somewhere_in(*first, touch.action, std::max(touch.share, least));
    return first;
  }
  all.push_back({touch, first->key});
  if (first->site == nullptr || !may_span_blocks(first->site->resource->space)) return first;
  for (const track::Item* block :
       tracker.blocks.overlapping(touch.rows.start(), touch.rows.end())) {
    if (block->is_live() && block->serial != first->key) all.push_back({touch, block->serial});
  }
  return first;
}

void Touches::add(const Touch& touch) { add(touch, *state_.tracker.lock()); }

void Touches::add(std::span<const Touch> touches) {
  all.reserve(all.size() + touches.size());
  const auto tracker = state_.tracker.lock();
  for (const Touch& touch : touches) add(touch, *tracker);
}

void Touches::add(const track::Item& block, Action action) {
  all.push_back({{Rows({block.address, block.size}), action}, block.serial});
}

Touches::Location Touches::add_side(const Transfer& transfer, const Side& side, Action action) {
  const Touch touch = touch_of(transfer, side, action);
  if (side.array != 0) all.push_back({touch, kOfAnArray | side.array});
  if (side.declared == Declared::absent) return Location::device;
  const bool may_be_known =
      !graphs_own_.empty() || state_.inheritance.pages.may_contain(side.address);
  const std::optional<Block> block =
      may_be_known ? add(touch, *state_.tracker.lock()) : std::nullopt;
  if (!block) {
    // Pageable memory is read, or written, before the call returns.
    if (side.declared != Declared::device) return Location::pageable;
    all.push_back({touch, kUntracked});
    return Location::device;
  }
  if (block->site != nullptr && block->location() == Location::device) {
    has_several_devices |= device_.value_or(block->site->device) != block->site->device;
    device_ = block->site->device;
  }
  return block->location();
}

bool Touches::add(const Transfer& transfer, bool is_async) {
  if (transfer.width == 0 || transfer.height == 0 || transfer.depth == 0) return false;
  const Location to = add_side(transfer, transfer.destination, Action::writes);
  const Location from =
      transfer.reads_early ? Location::device : add_side(transfer, transfer.source, Action::reads);
  return to == Location::pageable || (to == Location::pinned && from >= Location::pinned) ||
         (to != Location::device && !is_async);
}

void Touches::add(const LoadedFootprint& footprint, const Given& given) {
  link |= footprint.link;
  const auto tracker = state_.tracker.lock();
  const auto block_behind = [&](twin::Index index) -> std::optional<Block> {
    if (footprint.origins[index].kind == twin::Origin::kParameter) {
      return block_at(given.pointers[index], *tracker);
    }
    const Range& bytes = footprint.variables[index];
    return bytes.size != 0 ? std::optional(Block{kUntracked, bytes}) : std::nullopt;
  };
  for (const twin::Footprint::Use& use : footprint.uses) {
    if (!use.is_made_with(given.switches)) continue;
    const std::size_t first = all.size();
    for (const twin::Index origin : use.origins) {
      const std::optional<Block> block = block_behind(origin);
      if (!block) continue;
      link.signals |= use.raises_flag && block->location() != Location::device;
      writes_pinned |= use.action == Action::writes && block->location() == Location::pinned;
      if (!footprint.has_ptx) continue;
      // From a pointer into one mapping, a kernel may go on to the next.
      const bool is_sure = block->site == nullptr || !may_span_blocks(block->site->resource->space);
      add_somewhere_in(*block, use.action, is_sure ? Share::some : Share::perhaps_none);
    }
    for (std::size_t each = first; all.size() > first + 1 && each < all.size(); ++each) {
      all[each].share = Share::perhaps_none;
    }
  }
}

}  // namespace cuguard::checks
