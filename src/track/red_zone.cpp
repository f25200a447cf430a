#include "track/red_zone.hpp"

#include <fmt/core.h>

#include "text/bytes.hpp"
#include "text/quantities.hpp"

namespace cuguard::track {
namespace {

constexpr std::uint64_t kAlignment = 512;
constexpr std::uint64_t kHostPage = 4096;
constexpr std::uint64_t kLeastZone = 256;

std::uint64_t share_of_page(std::uint64_t size) {
  return kDevicePage / (kDevicePage / round_up(size, kAlignment));
}

}  // namespace

std::uint16_t zone_size(std::uint64_t size, bool page_aligned) {
  if (size == 0 || size > std::uint64_t{1} << 60) return 0;
  const std::uint64_t step = page_aligned && size % kHostPage == 0 ? kHostPage : kAlignment;
  const std::uint64_t padded =
      std::min(round_up(size + kLeastZone, step), round_up(size, kDevicePage));
  return static_cast<std::uint16_t>(padded - size);
}

std::uint64_t zone_waste(std::uint64_t size, std::uint16_t zone) {
  if (size < kDevicePage / 64 || size >= kDevicePage) return 0;
  return share_of_page(size + zone) - share_of_page(size);
}

std::optional<Finding> check_zone(const Item& block, std::string_view zone) {
  const std::size_t last = zone.find_last_not_of(kZonePattern);
  if (last == std::string_view::npos) return std::nullopt;
  const bool may_go_on = last + 1 == zone.size();
  const bool is_shared = block.resource().reach == Reach::shared;
  return finding_about(
      block, Kind::buffer_overrun,
      fmt::format("{} wrote {}{} past the end of {}",
                  is_shared ? "a kernel or the CPU" : "a kernel",
                  may_go_on ? "at least " : "up to ", format_bytes(last + 1), describe(block)),
      "check the index against the element count in each kernel that writes this block, and that "
      "its size was given in bytes");
}

}  // namespace cuguard::track
