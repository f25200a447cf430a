#include "track/address_index.hpp"

#include <algorithm>

namespace cuguard::track {

AddressIndex::Run::const_iterator AddressIndex::first_after(const Run& run, std::uint64_t address) {
  return std::partition_point(run.begin(), run.end(),
                              [&](const Entry& entry) { return entry.address <= address; });
}

void AddressIndex::insert(Item& item) {
  auto place = runs_.lower_bound(item.address);
  if (place == runs_.end()) place = runs_.try_emplace(place, 0);
  if (Run& full = place->second; full.size() == kLongestRun) {
    const auto middle = full.begin() + kLongestRun / 2;
    const auto upper = runs_.try_emplace(place, middle->address, middle, full.end());
    full = Run(full.begin(), middle);
    if (item.address >= upper->first) place = upper;
  }
  Run& run = place->second;
  run.insert(first_after(run, item.address), {item.address, &item});
}

void AddressIndex::erase(const Item& item) {
  const auto place = runs_.lower_bound(item.address);
  Run& run = place->second;
  run.erase(first_after(run, item.address) - 1);
  if (run.empty()) {
    runs_.erase(place);
  } else if (run.size() <= run.capacity() / 4) {
    run.shrink_to_fit();
  }
}

Item* AddressIndex::last_up_to(std::uint64_t address) const {
  for (auto place = runs_.lower_bound(address); place != runs_.end(); ++place) {
    const auto after = first_after(place->second, address);
    if (after != place->second.begin()) return std::prev(after)->item;
  }
  return nullptr;
}

void AddressIndex::collect(std::uint64_t begin, std::uint64_t end,
                           std::vector<Item*>& items) const {
  auto place = std::make_reverse_iterator(runs_.lower_bound(begin));
  // A reverse iterator stands one further on, at the run after the one that may hold `begin`.
  if (place != runs_.rbegin()) --place;
  for (; place != runs_.rend() && place->first < end; ++place) {
    const Run& run = place->second;
    auto entry = begin != 0 ? first_after(run, begin - 1) : run.begin();
    for (; entry != run.end() && entry->address < end; ++entry) items.push_back(entry->item);
  }
}

}  // namespace cuguard::track
