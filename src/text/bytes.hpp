// Bounds-checked reading of binary data.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace cuguard {

// Empty unless the whole range is inside `bytes`.
inline std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) return {};
  return bytes.substr(offset, size);
}

template <class T>
std::optional<T> read_at(std::string_view bytes, std::uint64_t offset) {
  const std::string_view part = slice(bytes, offset, sizeof(T));
  if (part.empty()) return std::nullopt;
  T value;
  std::memcpy(&value, part.data(), sizeof(T));
  return value;
}

inline std::string_view c_string_at(std::string_view bytes, std::uint64_t offset) {
  if (offset >= bytes.size()) return {};
  bytes.remove_prefix(offset);
  return bytes.substr(0, bytes.find('\0'));
}

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

}  // namespace cuguard
