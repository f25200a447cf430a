// One tracked block or object, and the site that it came from.
#pragma once

#include <cstdint>
#include <string_view>

#include <list>
#include "model/recorder.hpp"
#include "model/rows.hpp"

namespace cuguard::track {

// How many released blocks, and how many destroyed objects, are remembered.
inline constexpr std::size_t kRemembered = 65536;

enum class State : std::uint8_t {
  live,
  releasing,  // The call that frees it, or that ends its quarantine, has not returned yet.
  freed,
  held,  // Freed, and in quarantine: nobody else can have its address.
  lost,  // Went with its context. It is a leak unless the program tries to release it later.
};

// The red zone behind a block.
enum class Zone : std::uint8_t {
  unwritten,
  written,
  damaged,   // And reported. The damage ends inside it.
  breached,  // And reported, or explained by another finding. The damage may go on behind it.
};

// A call, as a finding names it.
struct CallSite {
  std::string_view api;
  StackId stack = 0;
};

struct Site;

// What every look-up reads comes first, to share a cache line.
struct Item {
  std::uint64_t address = 0;  // Or handle.
  std::uint64_t size = 0;     // As the program asked for it.
  Site* site = nullptr;
  std::uint16_t padding = 0;
  State state = State::live;
  Zone zone = Zone::unwritten;
  bool is_owed : 1 = false;      // It would be a leak if the process ended now.
  bool is_claimed : 1 = false;   // It has been called one already.
  bool is_exported : 1 = false;  // Another process may have it open.
  bool is_freed_twice : 1 = false;
  bool is_in_pool : 1 = false;   // One of CUDA's, which keeps its addresses once it is freed.
  bool is_captured : 1 = false;  // A tensor from a graph's private pool, or a segment of one.
  bool is_in_graph : 1 = false;  // A tensor that an executable graph uses.
  std::uint16_t loans = 0;       // References that vendor libraries have taken.
  std::uint32_t references = 1;  // Each takes a release of its own.
  StackId outgrown_at = 0;       // The first library call that needed it to be larger.

  std::uint64_t context = 0;  // Or pool.
  std::uint64_t born = 0;
  std::uint64_t serial = 0;
  std::uint64_t ended = 0;  // Counted with the serials.
  Item* older = nullptr;
  Item* newer = nullptr;
  CallSite freed;
  Pitch pitch;

  [[nodiscard]] std::uint64_t end() const { return address + size; }
  [[nodiscard]] std::uint64_t padded_end() const { return end() + padding; }
  [[nodiscard]] const SiteKey& key() const;
  [[nodiscard]] const Resource& resource() const { return *key().resource; }
  [[nodiscard]] bool is_tensor() const { return resource().is_tensor(); }
  [[nodiscard]] bool is_live() const { return state == State::live; }

  // See Sites::moment.
  [[nodiscard]] bool had_ended_by(std::uint64_t moment) const {
    return !is_live() && ended <= moment;
  }

  // Both return whether it was a loan that was made, or has ended.
  bool lend() { return is_live() && ++loans != 0; }
  bool take_back() { return loans != 0 && loans-- != 0; }
};

// Items in the order they were added. An item is in one list at a time.
class ItemList {
 public:
  void push(Item& item);
  void remove(Item& item);
  [[nodiscard]] Item* oldest() const { return oldest_; }
  [[nodiscard]] Item* newest() const { return newest_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  Item* oldest_ = nullptr;
  Item* newest_ = nullptr;
  std::size_t size_ = 0;
};

// Never freed, and `key` never changes: a copy of an Item can be described without a lock.
struct Site {
  [[nodiscard]] bool is_in_use() const { return cuguard::is_in_use(key.resource->space, part); }

  SiteKey key;
  SiteId id = 0;
  ItemList live;
  std::uint64_t live_bytes = 0;
  // See Sites::recent_.
  std::uint64_t listed_at = 0;
  std::list<Site*>::iterator place = {};
  PoolPart part = PoolPart::none;
  std::string_view framework = {};
};

inline const SiteKey& Item::key() const { return site->key; }

}  // namespace cuguard::track
