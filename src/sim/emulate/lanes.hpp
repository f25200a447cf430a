// The 32 threads of a warp, and their registers.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace cuguard::emulate {

inline constexpr unsigned kLanes = 32;

using Lanes = std::uint32_t;  // A bit for each.
inline constexpr Lanes kAllLanes = ~Lanes{0};

// Any value, in the low bits. Whoever reads it ignores the bits above its own type.
using Bits = std::uint64_t;

struct alignas(64) Register : std::array<Bits, kLanes> {};

template <class Visit>
[[gnu::always_inline]] inline void for_each_lane(Lanes lanes, Visit&& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

template <class Test>
Lanes lanes_where(Lanes among, Test test) {
  Lanes found = 0;
  for_each_lane(among, [&](unsigned lane) { found |= Lanes{test(lane)} << lane; });
  return found;
}

inline constexpr Bits low_bits(unsigned count) {
  return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1;
}

template <class T>
[[gnu::always_inline]] inline T from_bits(Bits bits) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(bits);
  } else if constexpr (std::is_same_v<T, bool>) {
    return (bits & 1) != 0;
  } else {
    return static_cast<T>(bits);
  }
}

// Single precision has one NaN for all results. Double precision passes on those of its operands.
template <class T>
[[gnu::always_inline]] inline Bits to_bits(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return __builtin_isnan(value) ? 0x7fffffffU : std::bit_cast<std::uint32_t>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<Bits>(value);
  } else {
    return static_cast<Bits>(value);
  }
}

}  // namespace cuguard::emulate
