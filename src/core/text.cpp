#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

namespace cuguard {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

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

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  parts.push_back(text);
  return parts;
}

void append_utf8(std::string& text, std::uint32_t point) {
  if (point < 0x80) {
    text += static_cast<char>(point);
    return;
  }
  constexpr std::array<unsigned, 4> kLeads{0, 0xc0, 0xe0, 0xf0};
  int following = 1 + static_cast<int>(point >= 0x800) + static_cast<int>(point >= 0x10000);
  text += static_cast<char>(kLeads.at(following) | point >> (6 * following));
  while (following-- > 0) text += static_cast<char>(0x80 | (point >> (6 * following) & 0x3f));
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  const std::vector<std::string_view> parts = split(text, from);
  std::string result(parts[0]);
  for (std::size_t i = 1; i < parts.size(); ++i) result.append(to).append(parts[i]);
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\v\f";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string_view file_name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string to_kebab_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    if (letter == '_') letter = '-';
  }
  return result;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::optional<std::uint64_t> parse_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

bool matches_glob(std::string_view pattern, std::string_view text) {
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == text;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  text.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  while ((star = pattern.find('*')) != std::string_view::npos) {
    const std::size_t found = text.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + star);
    pattern.remove_prefix(star + 1);
  }
  return text.ends_with(pattern);
}

std::string suggestion(std::string_view word, std::span<const std::string_view> candidates,
                       std::string_view prefix) {
  std::string_view nearest;
  std::size_t least = word.size() / 2 + 1;
  for (const std::string_view candidate : candidates) {
    const bool abbreviates = word.size() > 2 && candidate.starts_with(word);
    const std::size_t distance = abbreviates ? 1 : edit_distance(word, candidate);
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : concat("; did you mean ", prefix, nearest, "?");
}

}  // namespace cuguard
