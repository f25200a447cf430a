// The findings that several checks make.
#pragma once

#include "track/blocks.hpp"
#include "track/place.hpp"

namespace cuguard::checks {

// With what is known of the block or object, and where it was made and, if it was, released.
[[gnu::cold]] Finding about(const track::Item& item, Kind kind);

// The same, for an address in the block.
[[gnu::cold]] Finding about(const track::Item& block, Kind kind, std::uint64_t address);

// For a use of `address` in a block of the heap that is freed, or else too small.
[[gnu::cold]] Finding about(const track::HostBlock& block, std::uint64_t address);

// For a release of `address` that has gone wrong.
[[gnu::cold]] Finding finding_for(const track::Release& release, std::uint64_t address,
                                  Releaser releaser);

// An error, or a note where the device can read pageable memory.
[[gnu::cold]] Finding host_pointer(std::uint64_t address, track::Memory& memory);

}  // namespace cuguard::checks
