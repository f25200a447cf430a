#include "track/sites.hpp"

#include <algorithm>
#include <utility>

#include "text/hash.hpp"

namespace cuguard::track {

std::size_t Sites::KeyHash::operator()(const SiteKey& key) const {
  return mix(reinterpret_cast<std::uintptr_t>(key.resource) + key.stack,
             key.label.empty() ? 0 : hash_text(key.label));
}

Site& Sites::site_of(const SiteKey& key) {
  if (key.stack >= last_by_stack_.size()) last_by_stack_.resize(key.stack + 1);
  Site*& last = last_by_stack_[key.stack];
  if (last == nullptr || last->key != key) last = &find_or_add(key);
  return *last;
}

Site& Sites::find_or_add(const SiteKey& key) {
  if (const auto found = sites_.find(key); found != sites_.end()) return found->second;
  SiteKey kept = key;
  if (!key.label.empty()) kept.label = *labels_.emplace(key.label).first;
  const SiteId id = recorder_.add_site(kept);
  if (id != 0 || (key.stack == 0 && key.label.empty())) {
    return sites_.emplace(kept, Site{kept, id, {}, 0}).first->second;
  }
  // The recorder is full: count it with others of its type.
  return find_or_add({key.resource, key.api, 0, key.device, key.holder, {}, false, key.layer});
}

void Sites::enter(Item& item, const SiteKey& key, bool is_new) {
  Site& site = site_of(key);
  if (site.listed_at <= checkpoint_) {
    if (site.listed_at != 0) recent_.erase(site.place);
    site.place = recent_.insert(recent_.begin(), &site);
    site.listed_at = serial_;
  }
  item.site = &site;
  item.is_owed = true;
  site.live.push(item);
  site.live_bytes += item.size;
  recorder_.acquired(site.id, item.size, item.born, is_new);
  recorder_.owed(site.id, 1, item.size);
  if (site.is_in_use()) in_use_ += item.size;
  if (!is_on_device(key.resource->space)) return;
  const auto device = static_cast<std::size_t>(key.device);
  if (device >= device_bytes_.size()) device_bytes_.resize(device + 1);
  device_bytes_[device] += item.size;
  usage_.live_bytes += item.size;
  usage_.peak_bytes = std::max(usage_.peak_bytes, usage_.live_bytes);
  usage_.window_peak_bytes = std::max(usage_.window_peak_bytes, usage_.live_bytes);
}

void Sites::open(Item& item, const SiteKey& key, bool is_new) {
  item.state = State::live;
  item.born = recorder_.now();
  item.serial = next_moment();
  const bool is_programs = key.holder == Holder::program || key.holder == Holder::ignored;
  if (is_new && is_programs && item.size != 0 && !key.resource->is_tensor()) ++usage_.allocations;
  enter(item, key, is_new);
}

void Sites::close(Item& item) {
  item.ended = next_moment();
  Site& site = *item.site;
  site.live.remove(item);
  site.live_bytes -= item.size;
  const Item* oldest = site.live.oldest();
  recorder_.released(site.id, item.size, oldest != nullptr ? oldest->born : 0);
  if (site.is_in_use()) {
    peak_in_use_ = std::max(peak_in_use_, in_use_);
    in_use_ -= item.size;
  }
  if (!is_on_device(item.resource().space)) return;
  device_bytes_[site.key.device] -= item.size;
  usage_.live_bytes -= item.size;
}

void Sites::settle(Item& item) {
  if (item.is_owed) recorder_.owed(item.site->id, -1, item.size);
  if (item.is_claimed) recorder_.take_back(claims_.extract(item.serial).mapped(), item.size);
  item.is_owed = item.is_claimed = false;
}

void Sites::claim(Item& item, FindingId leak) {
  settle(item);
  item.is_claimed = true;
  claims_[item.serial] = leak;
}

void Sites::rename(Item& item, std::string_view label) {
  const bool was_owed = item.is_owed;
  const bool was_claimed = item.is_claimed;
  item.is_claimed = false;
  SiteKey key = item.key();
  key.label = label;
  const Site& former = *item.site;
  settle(item);
  close(item);
  enter(item, key, false);
  assign(*item.site, former.framework, former.part);
  if (!was_owed) settle(item);
  item.is_claimed = was_claimed;
}

void Sites::assign(Site& site, std::string_view framework, PoolPart part) {
  if (site.part != PoolPart::none || part == PoolPart::none) return;
  if (site.is_in_use()) in_use_ -= site.live_bytes;
  site.part = part;
  site.framework = framework;
  if (site.is_in_use()) in_use_ += site.live_bytes;
  recorder_.assign(site.id, framework, part);
}

std::uint64_t Sites::exchange_peak_in_use(std::uint64_t bytes) {
  return std::max(std::exchange(peak_in_use_, bytes), in_use_);
}

PoolBytes Sites::in_pools_on(int device) const {
  PoolBytes bytes;
  for (const auto& [key, site] : sites_) {
    if (key.device == device) bytes.add(key.resource->space, site.part, site.live_bytes);
  }
  return bytes;
}

std::vector<Holding> Sites::largest(int device, std::size_t most) const {
  std::vector<Holding> holdings;
  for (const auto& [key, site] : sites_) {
    if (key.device == device && site.is_in_use() && site.live_bytes != 0) {
      holdings.push_back({site.id, static_cast<std::uint32_t>(site.live.size()), site.live_bytes});
    }
  }
  std::sort(holdings.begin(), holdings.end(), [](const Holding& a, const Holding& b) {
    return std::pair(b.bytes, a.site) < std::pair(a.bytes, b.site);
  });
  holdings.resize(std::min(most, holdings.size()));
  return holdings;
}

std::uint64_t Sites::bytes_on(int device) const {
  const auto index = static_cast<std::size_t>(device);
  return index < device_bytes_.size() ? device_bytes_[index] : 0;
}

}  // namespace cuguard::track
