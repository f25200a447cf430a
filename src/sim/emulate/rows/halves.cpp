// Arithmetic on half and bfloat16 numbers, alone or in pairs. It is done in double precision, in
// such a way that rounding the result gives what rounding the exact result would.

#include <cmath>

#include "sim/emulate/rows/lanewise.hpp"

namespace cuguard::emulate {
namespace {

using Operation = double (*)(double, double, double);

Bits compute_parts(Operation operation, const Mode& mode, const std::array<Bits, 3>& operands) {
  const Type& type = mode.last_type;
  const auto flush = [&](Bits bits) { return mode.flushes ? flush_subnormal(bits, type) : bits; };
  Bits packed = 0;
  for (unsigned i = 0; i < type.count; ++i) {
    const auto part = [&](Bits operand) { return real_of(flush(type.part(operand, i)), type); };
    double result = operation(part(operands[0]), part(operands[1]), part(operands[2]));
    if (mode.saturates) result = saturate(result);
    if (mode.rectifies && result <= 0) result = 0;
    packed |= (mode.flushes ? flushed_bits_of(result, type, mode.rounding)
                            : bits_of(result, type, mode.rounding))
              << i * type.bits;
  }
  return packed;
}

template <class Function>
Row by_halves(Function /*function*/) {
  return modal([](const Mode& mode, Bits a, Bits b, Bits c) {
    return compute_parts(Function(), mode, {a, b, c});
  });
}

double sign_of_product(double magnitude, double a, double b) {
  return std::signbit(a) != std::signbit(b) ? -magnitude : magnitude;
}

// Single precision has the same variants.
template <double kChoose(double, double)>
void add_extreme_rows(Table& table, const std::string& opcode) {
  const std::string types = ".{f16,f16x2,bf16,bf16x2,f32}";
  table.add(opcode + types, by_halves([](double a, double b, double) { return kChoose(a, b); }));
  table.add(opcode + ".NaN" + types, by_halves([](double a, double b, double) {
              return std::isunordered(a, b) ? NAN : kChoose(a, b);
            }));
  table.add(opcode + ".xorsign.abs" + types, by_halves([](double a, double b, double) {
              return sign_of_product(kChoose(std::abs(a), std::abs(b)), a, b);
            }));
  table.add(opcode + ".NaN.xorsign.abs" + types, by_halves([](double a, double b, double) {
              return std::isunordered(a, b)
                         ? NAN
                         : sign_of_product(kChoose(std::abs(a), std::abs(b)), a, b);
            }));
}

}  // namespace

void add_half_rows(Table& table) {
  const auto add = [&](std::string_view name, const Row& row) {
    table.add(std::string(name) + ".{f16,f16x2,bf16,bf16x2}", row);
  };
  add("add", by_halves([](double a, double b, double) { return sum_rounded_to_odd(a, b); }));
  add("sub", by_halves([](double a, double b, double) { return sum_rounded_to_odd(a, -b); }));
  add("mul", by_halves([](double a, double b, double) { return a * b; }));
  add("fma", by_halves([](double a, double b, double c) { return sum_rounded_to_odd(a * b, c); }));
  add("neg", by_halves([](double a, double, double) { return -a; }));
  add("abs", by_halves([](double a, double, double) { return std::abs(a); }));
  add("ex2.approx", by_halves([](double a, double, double) { return std::exp2(a); }));
  add("tanh.approx", by_halves([](double a, double, double) { return std::tanh(a); }));
  add_extreme_rows<lesser<double>>(table, "min");
  add_extreme_rows<greater<double>>(table, "max");
}

}  // namespace cuguard::emulate
