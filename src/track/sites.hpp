// Accounts for items by the site that made them.
#pragma once

#include <atomic>
#include <set>
#include <unordered_map>
#include <vector>

#include "track/item.hpp"

namespace cuguard::track {

class Sites {
 public:
  explicit Sites(SiteRecorder& recorder) : recorder_(recorder) {}

  // Starts the life of an item whose size is set.
  void open(Item& item, const SiteKey& key, bool is_new = true);

  // Ends it. It stays owed until it is settled.
  void close(Item& item);

  // Makes sure that the item is not counted as a leak.
  void settle(Item& item);

  void rename(Item& item, std::string_view label);

  // A site serves one purpose, so what is learnt of one of its blocks holds for all.
  void assign(Site& site, std::string_view framework, PoolPart part);

  // It rises whenever an item's life starts or ends, and may be read without a lock.
  [[nodiscard]] std::uint64_t moment() const { return serial_.load(std::memory_order_relaxed); }

  // Items made later have a greater serial.
  std::uint64_t checkpoint() { return checkpoint_ = moment(); }

  // Calls `visit` for the program's live items that were made after the checkpoint `serial`.
  template <class Visit>
  void for_each_since(std::uint64_t serial, Visit visit) {
    for (Site* site : recent_) {
      if (site->listed_at <= serial) break;
      if (site->key.holder != Holder::program || site->key.outlives_test) continue;
      for (Item* item = site->live.newest(); item != nullptr && item->serial > serial;
           item = item->older) {
        visit(*item);
      }
    }
  }

  // The item is no longer owed, since this finding has it. Settling it takes it out of the finding.
  void claim(Item& item, FindingId leak);

  // The sites that have the most memory in use on `device`, largest first.
  [[nodiscard]] std::vector<Holding> largest(int device, std::size_t most) const;
  [[nodiscard]] PoolBytes in_pools_on(int device) const;

  // The most that was in use since this was last called. Restarts that at no less than `bytes`.
  std::uint64_t exchange_peak_in_use(std::uint64_t bytes);
  [[nodiscard]] std::uint64_t bytes_in_use() const { return in_use_; }

  struct Usage {
    std::uint64_t live_bytes = 0;  // On all devices.
    std::uint64_t peak_bytes = 0;
    std::uint64_t window_peak_bytes = 0;  // Since the window was last restarted.
    std::uint64_t allocations = 0;        // Blocks and arrays that the program made.
  };
  Usage& usage() { return usage_; }
  [[nodiscard]] std::uint64_t bytes_on(int device) const;

 private:
  struct KeyHash {
    std::size_t operator()(const SiteKey& key) const;
  };

  std::uint64_t next_moment() {
    serial_.store(moment() + 1, std::memory_order_relaxed);
    return moment();
  }

  Site& site_of(const SiteKey& key);
  Site& find_or_add(const SiteKey& key);
  void enter(Item& item, const SiteKey& key, bool is_new);

  SiteRecorder& recorder_;
  std::unordered_map<SiteKey, Site, KeyHash> sites_;
  // Most stacks have one site, which this finds without a search.
  std::vector<Site*> last_by_stack_;
  std::set<std::string, std::less<>> labels_;
  std::vector<std::uint64_t> device_bytes_;
  std::unordered_map<std::uint64_t, FindingId> claims_;  // By the item's serial.
  // A site goes to the front when it gets its first item after a checkpoint. So a test's end looks
  // at that test's sites alone.
  std::list<Site*> recent_;
  std::atomic<std::uint64_t> serial_ = 0;
  std::uint64_t checkpoint_ = 0;
  Usage usage_;
  std::uint64_t in_use_ = 0;
  // Brought up to date only before a fall, by when a new segment is known to be one.
  std::uint64_t peak_in_use_ = 0;
};

}  // namespace cuguard::track
