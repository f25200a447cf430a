#include "text/quantities.hpp"

#include <fmt/format.h>

#include <array>

namespace cuguard {

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array<std::string_view, 6> kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1023.95; ++unit) value /= 1024;
  const auto tenths = (static_cast<std::uint64_t>(value * 20) + 1) / 2;
  return fmt::format("{}.{} {}", tenths / 10, tenths % 10, kUnits.at(unit));
}

std::string format_exact_bytes(std::uint64_t bytes) {
  return bytes < 1024 ? format_bytes(bytes) : fmt::format("{} ({} B)", format_bytes(bytes), bytes);
}

std::string format_duration(std::uint64_t nanoseconds) {
  const std::uint64_t tenths = nanoseconds / 100'000'000;
  const std::uint64_t seconds = tenths / 10;
  const std::uint64_t minutes = seconds / 60;
  const std::uint64_t hours = minutes / 60;
  if (hours >= 24) return fmt::format("{} d {} h", hours / 24, hours % 24);
  if (hours != 0) return fmt::format("{} h {} min", hours, minutes % 60);
  if (minutes != 0) return fmt::format("{} min {} s", minutes, seconds % 60);
  return seconds >= 10 ? fmt::format("{} s", seconds)
                       : fmt::format("{}.{} s", seconds, tenths % 10);
}

std::string format_address(std::uint64_t address) { return fmt::format("{:#x}", address); }

std::string counted(std::uint64_t count, std::string_view noun) {
  if (count == 1) return fmt::format("1 {}", noun);
  return fmt::format("{} {}{}", count, noun, noun.ends_with("ss") ? "es" : "s");
}

}  // namespace cuguard
