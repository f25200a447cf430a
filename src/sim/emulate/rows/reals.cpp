// Arithmetic in single and double precision. What PTX lets be approximate is as exact as libm.

#include <cmath>

#include "arch/vectors.hpp"
#include "sim/emulate/rows/lanewise.hpp"

namespace cuguard::emulate {
namespace {

// Of several operands that are not numbers, double precision passes on the second, or else the
// third.
template <class Real>
[[gnu::always_inline]] inline Real unless_nan(Real operand, Real result) {
  if constexpr (std::is_same_v<Real, double>) {
    return std::isnan(operand) ? operand + operand : result;
  }
  return result;
}

template <class Real>
constexpr auto kFused =
    [](Real a, Real b, Real c) { return unless_nan(b, unless_nan(c, std::fma(a, b, c))); };

template <class Real>
CUGUARD_WITH_FMA void fuse_at_once(Warp& warp, const Instruction& instruction, Lanes lanes) {
  LanewiseOf<std::remove_const_t<decltype(kFused<Real>)>>::quickly(warp, instruction, lanes);
}

template <class Real>
void add_exact_rows(Table& table) {
  const auto add = [&](std::string_view name, const Row& row) {
    table.add(std::string(name) + ".f#", row, 8 * sizeof(Real));
  };
  add("add", hot_real([](Real a, Real b) { return unless_nan(b, a + b); }));
  add("sub", hot_real([](Real a, Real b) { return unless_nan(b, a - b); }));
  add("mul", hot_real([](Real a, Real b) { return unless_nan(b, a * b); }));
  add("div", hot_real([](Real a, Real b) { return a / b; }));
  Row fused = real(kFused<Real>);
  if (arch::has_fma()) fused.plain = fuse_at_once<Real>;
  add("{fma,mad}", fused);
  add("rcp", real([](Real a) { return 1 / a; }));
  add("sqrt", real([](Real a) { return std::sqrt(a); }));
  add("rsqrt.approx", real([](Real a) { return static_cast<Real>(1 / std::sqrt(double{a})); }));
  add("abs", real([](Real a) { return std::isnan(a) ? a + a : std::abs(a); }));
  add("neg", real([](Real a) { return std::isnan(a) ? a + a : -a; }));
  add("min",
      real([](Real a, Real b) { return std::isnan(a) && std::isnan(b) ? b + b : lesser(a, b); }));
  add("max",
      real([](Real a, Real b) { return std::isnan(a) && std::isnan(b) ? b + b : greater(a, b); }));
  add("copysign", plain([](const Mode& mode, Bits a, Bits b) {
        const Bits sign = mode.last_type.sign_bit();
        return (a & sign) | (b & ~sign);
      }));

  add("testp.finite", plain([](Real a) { return std::isfinite(a); }));
  add("testp.infinite", plain([](Real a) { return std::isinf(a); }));
  add("testp.number", plain([](Real a) { return !std::isnan(a); }));
  add("testp.notanumber", plain([](Real a) { return std::isnan(a); }));
  add("testp.normal", plain([](Real a) { return std::isnormal(a) || a == 0; }));
  add("testp.subnormal", plain([](Real a) { return std::fpclassify(a) == FP_SUBNORMAL; }));
}

// These look at the upper half of their operand, and give the upper half of a result.
template <class Function>
Row coarse(Function /*function*/) {
  return modal([](Bits a) {
    constexpr Bits kUpperHalf = ~low_bits(32);
    const double result = flushed(Function()(flushed(from_bits<double>(a & kUpperHalf))));
    return (std::isnan(result) ? low_bits(63) : to_bits(result)) & kUpperHalf;
  });
}

void add_approximate_rows(Table& table) {
  table.add("div.full.f32", real([](float a, float b) { return a / b; }));
  table.add("div.approx.f32",
            real([](float a, float b) { return std::abs(b) > 0x1p126F ? a * (0 / b) : a / b; }));
  table.add("rcp.approx.f32", real([](float a) { return 1 / a; }));
  table.add("sqrt.approx.f32", real([](float a) { return std::sqrt(a); }));
  table.add("sin.approx.f32", real([](float a) { return std::sin(a); }));
  table.add("cos.approx.f32", real([](float a) { return std::cos(a); }));
  table.add("lg2.approx.f32", real([](float a) { return std::log2(a); }));
  table.add("ex2.approx.f32", real([](float a) { return std::exp2(a); }));
  table.add("tanh.approx.f32", real([](float a) { return std::tanh(a); }));
  table.add("rcp.approx.ftz.f64", coarse([](double a) { return 1 / a; }));
  table.add("rsqrt.approx.ftz.f64", coarse([](double a) { return 1 / std::sqrt(a); }));
}

}  // namespace

void add_real_rows(Table& table) {
  add_exact_rows<float>(table);
  add_exact_rows<double>(table);
  add_approximate_rows(table);
}

}  // namespace cuguard::emulate
