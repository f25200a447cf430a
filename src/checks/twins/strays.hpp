// Works out from a flight's records which accesses went astray, and where.
#pragma once

#include "checks/twins/flight.hpp"

namespace cuguard::checks {

// One access, by one thread.
struct Stray {
  // Checks of bounds say on which side of its origin it is; with no origin, it counts as behind.
  enum Side : std::uint8_t { kBefore, kBehind, kMisaligned, kUnwritten };

  [[nodiscard]] std::uint64_t end() const { return address + member->size; }
  [[nodiscard]] bool writes() const { return member->kind != AccessKind::read; }

  twin::Index check;
  twin::Index origin;
  const twin::Member* member;
  Side side;
  std::uint64_t address;   // For a relative origin, the offset.
  std::uint64_t distance;  // From the origin's bounds.
  twin::Record record;
};

// Nearest first.
std::vector<Stray> strays_in(const Flight& flight, std::span<const twin::Record> records);

}  // namespace cuguard::checks
