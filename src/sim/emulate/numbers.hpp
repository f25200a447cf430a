// PTX's types of number, and rounding to those that the CPU lacks.
#pragma once

#include <optional>
#include <string_view>

#include "sim/emulate/lanes.hpp"

namespace cuguard::emulate {

enum class Rounding : std::uint8_t { nearest_even, zero, down, up, nearest_away };

struct Type {
  [[nodiscard]] bool is_real() const { return exponent_bits != 0; }
  [[nodiscard]] Bits sign_bit() const { return Bits{1} << (bits - 1); }
  // One of the `count` values in a register.
  [[nodiscard]] Bits part(Bits packed, unsigned index) const {
    return packed >> (index * bits) & low_bits(bits);
  }
  // An integer, with 64 bits.
  [[nodiscard]] Bits extend(Bits value) const {
    const Bits sign = is_signed ? sign_bit() : 0;
    return ((value & low_bits(bits)) ^ sign) - sign;
  }
  // An integer, changed so that comparing without a sign gives its own order.
  [[nodiscard]] Bits rank(Bits value) const {
    return part(value, 0) ^ (is_signed ? sign_bit() : 0);
  }

  std::uint8_t bits = 1;
  bool is_signed = false;
  std::uint8_t exponent_bits = 0;
  std::uint8_t fraction_bits = 0;
  std::uint8_t count = 1;
  bool has_infinity = true;
};

// For ".u32", ".f16x2" and the like.
std::optional<Type> type_named(std::string_view word);

// These take one value of a real type.
double real_of(Bits bits, const Type& type);
Bits bits_of(double real, const Type& type, Rounding rounding, bool stays_finite = false);
Bits flush_subnormal(Bits bits, const Type& type);
Bits flushed_bits_of(double real, const Type& type, Rounding rounding);
// With that one's sign and payload. bits_of gives the same NaN for all.
Bits nan_like(double nan, const Type& type);

double round_to_integer(double real, Rounding rounding);

// Inexact results get an odd last bit, so that rounding them once more is as good as rounding once.
double sum_rounded_to_odd(double a, double b);

// Between 0 and 1. NaN and -0 give 0.
template <class Real>
Real saturate(Real real) {
  return real > 1 ? 1 : real > 0 ? real : 0;
}

// What is not a number loses, and -0 is less than 0.
template <class Real>
Real lesser(Real a, Real b) {
  return __builtin_isnan(a) || b < a || (a == b && __builtin_signbit(b)) ? b : a;
}
template <class Real>
Real greater(Real a, Real b) {
  return __builtin_isnan(a) || b > a || (a == b && __builtin_signbit(a)) ? b : a;
}

}  // namespace cuguard::emulate
