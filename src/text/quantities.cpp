#include "text/quantities.hpp"

#include <array>
#include <charconv>

#include "text/strings.hpp"

namespace cuguard {

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < 1024) return concat(bytes, " B");
  constexpr std::array<std::string_view, 6> kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1023.95; ++unit) value /= 1024;
  const auto tenths = (static_cast<std::uint64_t>(value * 20) + 1) / 2;
  return concat(tenths / 10, ".", tenths % 10, " ", kUnits.at(unit));
}

std::string format_exact_bytes(std::uint64_t bytes) {
  return bytes < 1024 ? format_bytes(bytes) : concat(format_bytes(bytes), " (", bytes, " B)");
}

std::string format_address(std::uint64_t address) {
  std::array<char, 16> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), address, 16).ptr;
  return concat("0x", std::string_view(digits.data(), end));
}

std::string counted(std::uint64_t count, std::string_view noun) {
  if (count == 1) return concat("1 ", noun);
  return concat(count, " ", noun, noun.ends_with("ss") ? "es" : "s");
}

}  // namespace cuguard
