// cvt. Its first type is that of the result.

#include <algorithm>
#include <cmath>

#include "sim/emulate/rows/lanewise.hpp"

namespace cuguard::emulate {
namespace {

Bits largest_of(const Type& type) { return low_bits(type.bits - (type.is_signed ? 1 : 0)); }
Bits least_of(const Type& type) { return type.is_signed ? ~largest_of(type) : 0; }

Bits clamp_integer(Bits value, const Type& from, const Type& to) {
  value = from.extend(value);
  if (from.is_signed && static_cast<s64>(value) < 0) {
    return std::max(static_cast<s64>(value), static_cast<s64>(least_of(to)));
  }
  return std::min(value, largest_of(to));
}

// .ftz is about single precision alone, and hardware ignores it on the way to half precision.
bool flushes_source(const Mode& mode) {
  return mode.flushes && mode.last_type.bits == 32 && mode.first_type.exponent_bits != 5;
}

double source_of(const Mode& mode, Bits bits) {
  const Type& from = mode.last_type;
  if (from.is_real()) {
    const double real =
        real_of(flushes_source(mode) ? to_bits(flushed(from_bits<float>(bits))) : bits, from);
    return mode.rounds_to_integer ? round_to_integer(real, mode.rounding) : real;
  }
  bits = from.extend(bits);
  const Bits upper = bits & ~low_bits(32);
  return sum_rounded_to_odd(
      from.is_signed ? static_cast<double>(static_cast<s64>(upper)) : static_cast<double>(upper),
      static_cast<double>(bits - upper));
}

Bits to_integer(const Mode& mode, Bits bits) {
  const Type& to = mode.first_type;
  const double real = source_of(mode, bits);
  if (std::isnan(real)) {
    return to.bits == 64 || mode.last_type.bits == 64 ? to.extend(to.sign_bit()) : 0;
  }
  if (real >= static_cast<double>(largest_of(to))) return largest_of(to);
  if (real <= static_cast<double>(static_cast<s64>(least_of(to)))) return least_of(to);
  return real < 0 ? static_cast<Bits>(static_cast<s64>(real)) : static_cast<Bits>(real);
}

// What hardware does depends on which of its units the conversion goes through.
Bits convert_nan(const Mode& mode, Bits bits, double nan) {
  const Type& from = mode.last_type;
  const Type& to = mode.first_type;
  if (from.bits == 64 && to.bits == 64 && !mode.rounds_to_integer) return bits;
  if (flushes_source(mode) && to.bits == 64) nan = from_bits<float>(low_bits(31));
  if (from.bits == 64 || to.bits == 64) return nan_like(nan, to);
  if (mode.rounding == Rounding::nearest_away) {
    constexpr Bits kLastDigit = 1 << 13;
    return (bits & -kLastDigit) - (mode.stays_finite ? kLastDigit : 0);
  }
  const bool is_move =
      to.fraction_bits == 23 && from.exponent_bits == 8 && !mode.flushes && !mode.rounds_to_integer;
  return is_move ? bits << (to.bits - from.bits) : bits_of(nan, to, mode.rounding);
}

Bits to_real(const Mode& mode, Bits bits) {
  const Type& to = mode.first_type;
  double real = source_of(mode, bits);
  if (mode.saturates) real = saturate(real);
  if (mode.rectifies && real <= 0) real = 0;
  if (std::isnan(real)) return convert_nan(mode, bits, real);
  if (mode.flushes && to.bits == 32) return flushed_bits_of(real, to, mode.rounding);
  return bits_of(real, to, mode.rounding, mode.stays_finite);
}

// From a pair, or from two operands of which the first is the upper.
Bits to_pair(const Mode& mode, Bits a, Bits b) {
  const Type& from = mode.last_type;
  const bool is_packed = from.count == 2;
  return to_real(mode, from.part(a, is_packed ? 1 : 0)) << mode.first_type.bits |
         to_real(mode, from.part(is_packed ? a : b, 0));
}

template <class Real>
void add_rows_from_integers(Table& table) {
  constexpr unsigned kBits = 8 * sizeof(Real);
  table.add("cvt.f#.s32", hot_real([](s32 a) { return static_cast<Real>(a); }), kBits);
  table.add("cvt.f#.u64", real([](u64 a) { return static_cast<Real>(a); }), kBits);
  table.add("cvt.f#.{u8,s8,u16,s16,u32,s64}", real([](const Mode& mode, Bits a) {
              return static_cast<Real>(static_cast<s64>(mode.last_type.extend(a)));
            }),
            kBits);
}

}  // namespace

void add_conversion_rows(Table& table) {
  const Row resize = hot(
      [](const Mode& mode, Bits a) { return mode.first_type.extend(mode.last_type.extend(a)); });
  const Row clamp = plain(
      [](const Mode& mode, Bits a) { return clamp_integer(a, mode.last_type, mode.first_type); });
  table.add("cvt.{u,s}{8,16,32,64}.{u,s}{8,16,32,64}", {resize.plain, clamp.plain});
  table.add("cvt.pack.sat.{u16.s32,s16.s32,u8.s32.b32,s8.s32.b32}",
            plain([](const Mode& mode, Bits a, Bits b, Bits rest) {
              const Type& to = mode.first_type;
              const auto part = [&](Bits value) {
                return to.part(clamp_integer(value, {32, true}, to), 0);
              };
              return (rest << to.bits | part(a)) << to.bits | part(b);
            }));

  add_rows_from_integers<float>(table);
  add_rows_from_integers<double>(table);
  table.add("cvt.{u,s}{8,16,32,64}.{f16,bf16,f32,f64}",
            modal([](const Mode& mode, Bits a) { return to_integer(mode, a); }));

  const Row general = modal([](const Mode& mode, Bits a) { return to_real(mode, a); });
  table.add("cvt.f64.f32", {hot([](float a) { return double{a}; }).plain, general.plain});
  table.add("cvt.f32.f64",
            {hot([](double a) { return std::bit_cast<u32>(static_cast<float>(a)); }).plain,
             general.plain});
  table.add("cvt.{f16,bf16}.{u,s}{8,16,32,64}", general);
  table.add("cvt.{f16,bf16,f32,f64}.{f16,bf16,f32,f64}", general);
  table.add("cvt.tf32.f32", general);

  const Row pair = modal([](const Mode& mode, Bits a, Bits b) { return to_pair(mode, a, b); });
  table.add("cvt.{f16x2,bf16x2,e4m3x2,e5m2x2}.f32", pair);
  table.add("cvt.{e4m3x2,e5m2x2}.f16x2", pair);
  table.add("cvt.f16x2.{e4m3x2,e5m2x2}", pair);
}

}  // namespace cuguard::emulate
