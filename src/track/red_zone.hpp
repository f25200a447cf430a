// The checked pattern behind a block, and how large it is.
#pragma once

#include <cstdint>

namespace cuguard::track {

inline constexpr char kZonePattern = '\xcb';
inline constexpr std::uint64_t kHostPage = 4096;
inline constexpr std::uint64_t kDevicePage = std::uint64_t{2} << 20;

// The most that the zones of large blocks may cost by letting fewer of them share a page.
inline constexpr std::uint64_t kZoneWasteBudget = std::uint64_t{32} << 20;

// How much to add to a block of `size` bytes. `page_aligned` keeps blocks that are whole host
// pages so. Zero if there is no room short of another device page.
std::uint16_t zone_size(std::uint64_t size, bool page_aligned);

// The share of a device page that a block loses to its zone, beyond the zone itself: four blocks
// of 512 KiB share a page, but only three with zones. Zero for small blocks, which pack well.
std::uint64_t zone_waste(std::uint64_t size, std::uint16_t zone);

}  // namespace cuguard::track
