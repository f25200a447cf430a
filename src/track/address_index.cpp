#include "track/address_index.hpp"

#include <algorithm>

namespace cuguard::track {
namespace {

constexpr std::size_t kLongestRun = 128;
constexpr std::size_t kCacheLine = 64;

}  // namespace

AddressIndex::Runs::iterator AddressIndex::run_for(std::uint64_t address) {
  for (const Finger& finger : fingers_) {
    if (finger.first <= address && address <= finger.last) return finger.place;
  }
  const auto next = runs_.upper_bound(address);
  const auto place = std::prev(next);
  fingers_ = {
      {{place->first, next != runs_.end() ? next->first - 1 : UINT64_MAX, place}, fingers_[0]}};
  // Fetched together, its lines cost one wait for memory, where a search would wait for each.
  const Run& run = place->second;
  for (std::size_t i = 0; i < run.size(); i += kCacheLine / sizeof(Entry)) {
    __builtin_prefetch(&run[i]);
  }
  return place;
}

AddressIndex::Run::iterator AddressIndex::first_after(Run& run, std::uint64_t address) {
  if (run.empty()) return run.end();
  // Without branches, half of which would be mispredicted.
  auto first = run.begin();
  for (std::ptrdiff_t count = std::ssize(run); count > 1; count -= count / 2) {
    first += first[count / 2].address <= address ? count / 2 : 0;
  }
  return first + (first->address <= address ? 1 : 0);
}

void AddressIndex::insert(Item& item) {
  if (Run& full = run_for(item.address)->second; full.size() == kLongestRun) {
    const auto middle = full.begin() + kLongestRun / 2;
    runs_.try_emplace(middle->address, middle, full.end());
    full = Run(full.begin(), middle);
    fingers_ = {};
  }
  Run& run = run_for(item.address)->second;
  run.insert(first_after(run, item.address), {item.address, &item});
}

void AddressIndex::erase(const Item& item) {
  const auto place = run_for(item.address);
  Run& run = place->second;
  run.erase(first_after(run, item.address) - 1);
  if (run.empty() && place != runs_.begin()) {
    runs_.erase(place);
    fingers_ = {};
  } else if (run.size() < run.capacity() / 4) {
    run.shrink_to_fit();
  }
}

Item* AddressIndex::last_up_to(std::uint64_t address) {
  for (auto place = run_for(address);; --place) {
    const auto after = first_after(place->second, address);
    if (after != place->second.begin()) return std::prev(after)->item;
    if (place == runs_.begin()) return nullptr;
  }
}

std::vector<Item*> AddressIndex::between(std::uint64_t begin, std::uint64_t end) {
  std::vector<Item*> items;
  for (auto place = run_for(begin); place != runs_.end() && place->first < end; ++place) {
    Run& run = place->second;
    auto entry = begin != 0 ? first_after(run, begin - 1) : run.begin();
    for (; entry != run.end() && entry->address < end; ++entry) items.push_back(entry->item);
  }
  return items;
}

}  // namespace cuguard::track
