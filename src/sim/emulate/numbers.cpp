#include "sim/emulate/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cuguard::emulate {
namespace {

// clang-format off
constexpr auto kNumberTypes = std::to_array<std::pair<std::string_view, Type>>({
    {".b8", {8}},   {".u8", {8}},   {".s8", {8, true}},
    {".b16", {16}}, {".u16", {16}}, {".s16", {16, true}},
    {".b32", {32}}, {".u32", {32}}, {".s32", {32, true}},
    {".b64", {64}}, {".u64", {64}}, {".s64", {64, true}},
    {".u16x2", {16, false, 0, 0, 2}}, {".s16x2", {16, true, 0, 0, 2}},
    {".f32", {32, true, 8, 23}},      {".f64", {64, true, 11, 52}},
    {".f16", {16, true, 5, 10}},      {".f16x2", {16, true, 5, 10, 2}},
    {".bf16", {16, true, 8, 7}},      {".bf16x2", {16, true, 8, 7, 2}},
    {".e5m2x2", {8, true, 5, 2, 2}},  {".e4m3x2", {8, true, 4, 3, 2, false}},
    {".tf32", {32, true, 8, 10}},     {".pred", {1}}});
// clang-format on

constexpr Bits kQuietNan = 0x7ff8'0000'0000'0000;

int least_exponent(const Type& type) { return 2 - (1 << (type.exponent_bits - 1)); }

// The zeros that follow the fraction of a .tf32.
unsigned padding_of(const Type& type) {
  return type.bits - 1 - type.exponent_bits - type.fraction_bits;
}

// Without its sign and padding.
Bits largest_finite(const Type& type) {
  const Bits all = low_bits(type.exponent_bits + type.fraction_bits);
  return (type.has_infinity ? all - low_bits(type.fraction_bits) : all) - 1;
}

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<Bits>(exponent + 1023) << 52);
}

}  // namespace

std::optional<Type> type_named(std::string_view word) {
  for (const auto& [name, type] : kNumberTypes) {
    if (name == word) return type;
  }
  return std::nullopt;
}

double real_of(Bits bits, const Type& type) {
  if (type.bits == 64) return from_bits<double>(bits);
  if (type.bits == 32) return from_bits<float>(bits);
  const Bits magnitude = bits & (type.sign_bit() - 1);
  const double sign = (bits & type.sign_bit()) != 0 ? -1 : 1;
  if (magnitude > largest_finite(type)) {
    const bool is_infinite = type.has_infinity && magnitude == largest_finite(type) + 1;
    const Bits payload = (magnitude & low_bits(type.fraction_bits)) << (52 - type.fraction_bits);
    return std::copysign(is_infinite ? HUGE_VAL : from_bits<double>(kQuietNan | payload), sign);
  }
  const int steps = std::max(static_cast<int>(magnitude >> type.fraction_bits) - 1, 0);
  const Bits digits = magnitude - (static_cast<Bits>(steps) << type.fraction_bits);
  return sign * static_cast<double>(digits) *
         power_of_two(least_exponent(type) + steps - type.fraction_bits);
}

Bits bits_of(double real, const Type& type, Rounding rounding, bool stays_finite) {
  if (type.bits == 64) return to_bits(real);
  if (std::isnan(real)) return (type.sign_bit() - 1) & ~low_bits(padding_of(type));

  const bool is_negative = std::signbit(real);
  const Bits largest = largest_finite(type);
  Bits magnitude = largest + 1;
  if (!std::isinf(real)) {
    const int own_exponent = static_cast<int>(to_bits(real) >> 52 & 0x7ff) - 1023;
    const int exponent = std::max(own_exponent, least_exponent(type));
    const double digits =
        round_to_integer(real * power_of_two(type.fraction_bits - exponent), rounding);
    // The leading digit, and a carry out of the others, add to the exponent.
    magnitude = (static_cast<Bits>(exponent - least_exponent(type)) << type.fraction_bits) +
                static_cast<Bits>(std::abs(digits));
    stays_finite = stays_finite || rounding == Rounding::zero ||
                   rounding == (is_negative ? Rounding::up : Rounding::down);
  }
  magnitude = std::min(magnitude, stays_finite ? largest : largest + 1);
  return (is_negative ? type.sign_bit() : 0) | magnitude << padding_of(type);
}

Bits flush_subnormal(Bits bits, const Type& type) {
  const bool is_tiny = (bits & (type.sign_bit() - 1)) >> (type.bits - 1 - type.exponent_bits) == 0;
  return is_tiny ? bits & type.sign_bit() : bits;
}

Bits flushed_bits_of(double real, const Type& type, Rounding rounding) {
  // Twice a tiny number has room for all of its digits.
  const double least_normal = power_of_two(least_exponent(type));
  const bool is_tiny =
      std::abs(real_of(bits_of(2 * real, type, rounding), type)) < 2 * least_normal;
  return bits_of(is_tiny ? std::copysign(0.0, real) : real, type, rounding);
}

Bits nan_like(double nan, const Type& type) {
  const Bits infinity = type.sign_bit() - (Bits{1} << type.fraction_bits);
  const Bits payload = ((to_bits(nan) | kQuietNan) & low_bits(52)) >> (52 - type.fraction_bits);
  return (std::signbit(nan) ? type.sign_bit() : 0) | infinity | payload;
}

double round_to_integer(double real, Rounding rounding) {
  // clang-format off
  switch (rounding) {
    case Rounding::zero:         return std::trunc(real);
    case Rounding::down:         return std::floor(real);
    case Rounding::up:           return std::ceil(real);
    case Rounding::nearest_away: return std::round(real);
    default:                     return std::rint(real);
  }
  // clang-format on
}

double sum_rounded_to_odd(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  const double lost = (a - (sum - from_b)) + (b - from_b);
  if (!std::isfinite(sum) || lost == 0 || (to_bits(sum) & 1) != 0) return sum;
  return std::nextafter(sum, lost > 0 ? HUGE_VAL : -HUGE_VAL);
}

}  // namespace cuguard::emulate
