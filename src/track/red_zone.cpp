#include "track/red_zone.hpp"

#include "text/bytes.hpp"

namespace cuguard::track {
namespace {

constexpr std::uint64_t kAlignment = 512;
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

}  // namespace cuguard::track
