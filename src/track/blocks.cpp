#include "track/blocks.hpp"

#include <algorithm>

namespace cuguard::track {

void Blocks::unlink(Item& item) {
  if (item.is_live()) {
    sites_.settle(item);
    sites_.close(item);
  } else {
    buried_.remove(item);
  }
}

void Blocks::erase(Item& item) {
  unlink(item);
  blocks_.erase(item);
  pool_.drop(item);
}

Item& Blocks::add(const Extent& extent, const SiteKey& key, bool is_new) {
  const std::uint64_t last =
      extent.address + std::max<std::uint64_t>(extent.size + extent.padding, 1) - 1;
  Item* old = blocks_.last_up_to(last);
  for (; old != nullptr && old->address != extent.address && old->padded_end() > extent.address;
       old = blocks_.last_up_to(last)) {
    erase(*old);
  }
  // The same address often comes straight back, and then keeps its place in the index.
  const bool is_reused = old != nullptr && old->address == extent.address;
  if (is_reused) unlink(*old);
  Item& item = is_reused ? *old : pool_.make();
  item = Item{};
  item.address = extent.address;
  item.size = extent.size;
  item.context = extent.context;
  item.padding = extent.padding;
  item.pitch = extent.pitch;
  item.is_in_pool = key.resource == &resources::stream_ordered_memory ||
                    key.resource == &resources::host_pool_memory;
  if (!is_reused) blocks_.insert(item);
  sites_.open(item, key, is_new);
  return item;
}

void Blocks::forget(std::uint64_t begin, std::uint64_t end) {
  for (Item* item = blocks_.last_up_to(end - 1);
       item != nullptr && (item->address >= begin || item->padded_end() > begin);
       item = blocks_.last_up_to(end - 1)) {
    erase(*item);
  }
}

bool Blocks::retain(std::uint64_t address, bool is_loan) {
  Item* block = find(address);
  if (block == nullptr || block->address != address || !block->is_live()) return false;
  if (is_loan) return block->lend();
  ++block->references;
  return true;
}

Item* Blocks::find(std::uint64_t address) {
  Item* item = blocks_.last_up_to(address);
  if (item == nullptr) return nullptr;
  return address < (item->is_live() ? item->padded_end() : item->end()) ? item : nullptr;
}

std::vector<Item*> Blocks::overlapping(std::uint64_t begin, std::uint64_t end) {
  const Item* first = blocks_.last_up_to(begin);
  return blocks_.between(first != nullptr && first->padded_end() > begin ? first->address : begin,
                         end);
}

void Blocks::bury(Item& item, State state, const CallSite& call) {
  sites_.close(item);
  item.state = state;
  item.freed = call;
  ++releases_;
  // The quarantine is far smaller than this list, so there is always one that is not held.
  while (buried_.size() >= kRemembered) {
    Item& oldest = *buried_.oldest();
    if (oldest.state == State::held || oldest.state == State::releasing) {
      buried_.remove(oldest);
      buried_.push(oldest);
    } else {
      erase(oldest);
    }
  }
  buried_.push(item);
}

Release Blocks::release(std::uint64_t address, Releaser releaser, const CallSite& call,
                        bool is_under_way) {
  Item* block = find(address);
  if (block == nullptr) {
    return {std::nullopt, Outcome::unknown};
  }

  Release release{*block};
  if (block->address != address) {
    release.outcome = Outcome::interior;
    return release;
  }
  if (block->references > 1 && block->resource().releaser == releaser && block->is_live()) {
    --block->references;
    return {};
  }
  // Even a wrong or late attempt shows that the program did not forget the block.
  sites_.settle(*block);
  if (!block->is_live()) {
    block->is_freed_twice = true;
    release.outcome = Outcome::repeated;
  } else if (block->resource().releaser != releaser) {
    release.outcome = Outcome::mismatched;
  } else {
    release.outcome = Outcome::released;
    bury(*block, is_under_way && is_slow_to_release(*block) ? State::releasing : State::freed,
         call);
  }
  return release;
}

void Blocks::release(Item& item, const CallSite& call) {
  sites_.settle(item);
  bury(item, State::freed, call);
}

bool Blocks::restore(const Item& item) {
  if (Item* block = original_of(item); block != nullptr && block->is_freed_twice) {
    block->state = State::freed;
    return false;
  }
  Item& restored =
      add({item.address, item.size, item.context, item.padding, item.pitch}, item.key(), false);
  restored.zone = item.zone;
  restored.is_exported = item.is_exported;
  if (!item.is_owed && !item.is_claimed) sites_.settle(restored);
  return true;
}

Item* Blocks::original_of(const Item& copy) {
  Item* item = blocks_.last_up_to(copy.address);
  return item != nullptr && item->serial == copy.serial ? item : nullptr;
}

void Blocks::set_state(const Item& item, State state) {
  if (Item* block = original_of(item)) block->state = state;
}

Zone Blocks::zone_of(const Item& item) {
  const Item* block = original_of(item);
  return (block != nullptr ? *block : item).zone;
}

void Blocks::set_zone(const Item& item, Zone zone) {
  if (Item* block = original_of(item)) block->zone = zone;
}

void Blocks::lose(Item& item, const CallSite& call) {
  if (item.key().holder != Holder::program) sites_.settle(item);
  bury(item, State::lost, call);
}

void Blocks::end_pool(std::uint64_t pool) {
  for (Item* item : overlapping(0, UINT64_MAX)) {
    if (item->context == pool) item->is_in_pool = false;
  }
}

void Blocks::lose_context(std::uint64_t context, const CallSite& call) {
  std::vector<Item*> doomed;
  for (Item* item : overlapping(0, UINT64_MAX)) {
    if (item->context != context || !item->resource().dies_with_context) continue;
    if (item->is_live()) doomed.push_back(item);
    if (item->state == State::held) item->state = State::freed;
  }
  for (Item* item : doomed) lose(*item, call);
}

}  // namespace cuguard::track
