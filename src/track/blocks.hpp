// Live and recently freed blocks of memory, by address.
#pragma once

#include <optional>
#include <vector>

#include "track/address_index.hpp"
#include "track/pool.hpp"
#include "track/sites.hpp"

namespace cuguard::track {

struct Extent {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::uint64_t context = 0;
  std::uint16_t padding = 0;
  Pitch pitch = {};
};

enum class Outcome {
  nothing,  // Nothing that is tracked has ended, and nothing is wrong.
  released,
  unknown,
  interior,
  repeated,
  mismatched,
};

// What became of a call that releases something.
struct Release {
  std::optional<Item> item;  // What the address or handle stood for, as it was before the call.
  Outcome outcome = Outcome::nothing;
};

// Its free waits for the device, during which another thread may well free it again.
inline bool is_slow_to_release(const Item& block) { return block.resource().dies_with_context; }

class Blocks {
 public:
  explicit Blocks(Sites& sites) : sites_(sites) {}

  // Whatever was known about these addresses before is forgotten.
  Item& add(const Extent& extent, const SiteKey& key, bool is_new = true);
  void forget(std::uint64_t begin, std::uint64_t end);

  // Adds a reference, or a loan, to the live block that starts at `address`, if there is one.
  bool retain(std::uint64_t address, bool is_loan);

  // The block that holds `address`. A live block's red zone counts as part of it.
  [[nodiscard]] Item* find(std::uint64_t address);

  // The blocks that overlap a range, red zones included.
  [[nodiscard]] std::vector<Item*> overlapping(std::uint64_t begin, std::uint64_t end);

  // Call this before the real function: another thread may get the address at once.
  // With `is_under_way`, a block that is slow to release stays `releasing` until set_state.
  Release release(std::uint64_t address, Releaser releaser, const CallSite& call,
                  bool is_under_way = false);

  // For a live one, whose release is known to be right.
  void release(Item& item, const CallSite& call);
  // Takes back a proper release that CUDA refused. Returns false if another one had overtaken it.
  bool restore(const Item& item);

  // These take a copy of an item, and do nothing if its address has had a new owner since.
  void set_state(const Item& item, State state);
  [[nodiscard]] Zone zone_of(const Item& item);
  void set_zone(const Item& item, Zone zone);

  // The block is gone without the program having released it.
  void lose(Item& item, const CallSite& call);
  void lose_context(std::uint64_t context, const CallSite& call);

  // The addresses of its blocks will go back to the system.
  void end_pool(std::uint64_t pool);

  // Rises whenever a block stops being live.
  [[nodiscard]] std::uint64_t releases() const { return releases_; }
  [[nodiscard]] bool empty() const { return blocks_.empty(); }

 private:
  Item* original_of(const Item& copy);
  void unlink(Item& item);
  void erase(Item& item);
  void bury(Item& item, State state, const CallSite& call);

  Sites& sites_;
  Pool<Item> pool_;
  AddressIndex blocks_;
  ItemList buried_;
  std::uint64_t releases_ = 0;
};

}  // namespace cuguard::track
