#include "track/quarantine.hpp"

#include "track/red_zone.hpp"

namespace cuguard::track {

void Quarantine::charge(const Held& held, int change) {
  const Item& block = held.block;
  if (held.is_reservation) {
    reserved_ += change * block.size;
    return;
  }
  for (std::uint64_t address = block.address / kDevicePage * kDevicePage;
       address < block.padded_end(); address += kDevicePage) {
    Page& page = pages_[address];
    page.is_device_memory = block.resource().space == Space::device;
    page.blocks += change;
    if (page.blocks == 0) pages_.erase(address);
  }
}

Held Quarantine::take_oldest() {
  const Held oldest = held_.front();
  held_.pop_front();
  charge(oldest, -1);
  return oldest;
}

Quarantine::Evicted Quarantine::add(const Held& held) {
  held_.push_back(held);
  charge(held, 1);
  Evicted evicted;
  while (is_overfull()) evicted.push_back(take_oldest());
  return evicted;
}

bool Quarantine::add_if_it_fits(const Held& held) {
  held_.push_back(held);
  charge(held, 1);
  if (!is_overfull()) return true;
  held_.pop_back();
  charge(held, -1);
  return false;
}

bool Quarantine::is_overfull() const {
  return held_.size() > kMostBlocks || charged_bytes() > budget_ || reserved_ > kMostReserved;
}

std::vector<Held> Quarantine::take_all() {
  std::vector<Held> all;
  while (!held_.empty()) all.push_back(take_oldest());
  return all;
}

std::vector<std::uint64_t> Quarantine::device_pages() const {
  std::vector<std::uint64_t> addresses;
  for (const auto& [address, page] : pages_) {
    if (page.is_device_memory) addresses.push_back(address);
  }
  return addresses;
}

std::uint64_t Quarantine::charged_bytes() const { return pages_.size() * kDevicePage; }

}  // namespace cuguard::track
