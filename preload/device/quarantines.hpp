// Holds freed memory back from the driver, with one quarantine for each context.
#pragma once

#include <map>

#include "os/locked.hpp"
#include "track/quarantine.hpp"

namespace cuguard::preload {

class Quarantines {
 public:
  [[nodiscard]] static bool can_hold_memory_of(const track::Item& block);

  // For a block that the program has released and the driver has not. Its context must be current.
  void hold(const track::Item& block);

  // For a large block that the driver has just freed: keeps its addresses from being reused.
  void reserve_addresses_of(const track::Item& block);

  // Returns whether there was anything to give up.
  bool give_up_all();

  // `is_alive` is false if the context is gone, and its memory with it.
  void give_up(std::uint64_t context, bool is_alive);

  // The device memory that would be free without the quarantine.
  std::uint64_t reclaimable_bytes(std::uint64_t context);

 private:
  void add(const track::Held& held);

  Locked<std::map<std::uint64_t, track::Quarantine>> by_context_;
};

}  // namespace cuguard::preload
