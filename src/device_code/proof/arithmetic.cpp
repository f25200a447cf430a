#include "device_code/proof/arithmetic.hpp"

namespace cuguard::proof {
namespace {

constexpr Number kLongestShift = 64;

bool is_power_of_two(Number number) { return number > 0 && (number & (number - 1)) == 0; }

Number power_above(Number number) {
  Number power = 1;
  while (power <= number) power *= 2;
  return power;
}

}  // namespace

Interval interval_of(const Type& type) {
  const Number count = power_of_two(type.bits);
  return type.is_signed ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

Form Arithmetic::as(const Type& type, const Form& form) {
  if (type.bits == 0) return form;
  const Interval all = interval_of(type);
  if (form.is_lost()) return knowledge_.new_symbol(all);
  if (knowledge_.is_within(form, all, facts_)) return form;
  return form - rounded_down(form - all.lowest, power_of_two(type.bits));
}

Form Arithmetic::multiple_within(Number stride, const Interval& interval) {
  return knowledge_.new_symbol(
             {ceiling_of(interval.lowest, stride), floor_of(interval.highest, stride)}) *
         stride;
}

Form Arithmetic::at_most(Form result, const Form& bound) {
  knowledge_.note(result - bound, facts_);
  return result;
}

Form Arithmetic::rounded_down(const Form& form, Number unit) {
  return knowledge_.quotient(form, unit, facts_) * unit;
}

Form Arithmetic::product(const Form& a, const Form& b) {
  if (a.is_constant() || b.is_constant()) return a.is_constant() ? b * a.constant : a * b.constant;
  const Interval x = range(a), y = range(b);
  if (x.lowest == x.highest) return b * x.lowest;
  if (y.lowest == y.highest) return a * y.lowest;
  const auto [lowest, highest] =
      std::minmax({times(x.lowest, y.lowest), times(x.lowest, y.highest),
                   times(x.highest, y.lowest), times(x.highest, y.highest)});
  return multiple_within(std::min(times(a.alignment(), b.alignment()), power_of_two(64)),
                         {lowest, highest});
}

// It is rounded towards zero.
Form Arithmetic::quotient(const Form& a, const Form& b) {
  const Interval divisor = range(b);
  if (divisor.lowest <= 0) return knowledge_.new_symbol();
  if (divisor.lowest == divisor.highest && is_natural(a)) {
    return knowledge_.quotient(a, divisor.lowest, facts_);
  }
  const Interval dividend = range(a);
  return knowledge_.new_symbol({std::min<Number>(ceiling_of(dividend.lowest, divisor.lowest), 0),
                                std::max<Number>(floor_of(dividend.highest, divisor.lowest), 0)});
}

Form Arithmetic::remainder(const Form& a, const Form& b) {
  const Interval divisor = range(b);
  if (divisor.lowest <= 0) return knowledge_.new_symbol();
  const Number most = plus(divisor.highest, -1);
  if (!is_natural(a)) return knowledge_.new_symbol({-most, most});
  if (divisor.lowest == divisor.highest) return a - rounded_down(a, divisor.lowest);
  return at_most(at_most(knowledge_.new_symbol({0, most}), b - 1), a);
}

Form Arithmetic::shifted_left(const Form& a, const Form& b, unsigned bits) {
  const Interval shift = range(b);
  if (shift.lowest < 0 || shift.highest < shift.lowest || shift.highest >= bits) {
    return multiple_within(a.alignment(), {});
  }
  const Number least = power_of_two(shift.lowest);
  return product(a, multiple_within(least, {least, power_of_two(shift.highest)}));
}

Form Arithmetic::shifted_right(const Form& a, const Form& b) {
  const Interval shift = range(b);
  const Number least = power_of_two(std::clamp<Number>(shift.lowest, 0, kLongestShift));
  if (shift.lowest == shift.highest) return knowledge_.quotient(a, least, facts_);
  const Interval number = range(a);
  return knowledge_.new_symbol({std::min<Number>(floor_of(number.lowest, least), 0),
                                std::max<Number>(floor_of(number.highest, least), 0)});
}

Form Arithmetic::masked(const Form& a, const Form& b, unsigned bits) {
  if (a.is_constant()) return b.is_constant() ? a.constant & b.constant : masked(b, a, bits);
  if (b.is_constant()) {
    // One run of ones keeps what lies between two powers of two.
    const Number from = b.alignment(), to = b.constant + from;
    if (to == 0) return rounded_down(a, from);
    if (is_power_of_two(to)) return rounded_down(a, from) - rounded_down(a, to);
  }
  Form result = multiple_within(std::max(a.alignment(), b.alignment()), interval_of({bits, false}));
  for (const Form* mask : {&a, &b}) {
    if (is_natural(*mask)) at_most(result, *mask);
  }
  return result;
}

// For `or` and `xor`, which leave the bits above the smaller number as they are.
Form Arithmetic::mixed(const Form& a, const Form& b) {
  const auto reach = [&](const Form& form) {
    return is_natural(form) ? knowledge_.highest(form, facts_) : kFar;
  };
  const Number reach_of_a = reach(a), reach_of_b = reach(b);
  if (reach_of_a < b.alignment() || reach_of_b < a.alignment()) return a + b;
  const Number stride = std::min(a.alignment(), b.alignment());
  const Number smaller = std::min(reach_of_a, reach_of_b);
  if (is_far(smaller)) return multiple_within(stride, {});
  const Number unit = power_above(smaller);
  const Form high = rounded_down(smaller == reach_of_a ? b : a, unit);
  return at_most(high + multiple_within(stride, {0, unit - 1}), a + b);
}

Form Arithmetic::minimum(const Form& a, const Form& b) {
  Facts if_a = facts_, if_b = facts_;
  if (!knowledge_.assume(b - a + 1, if_b)) return a;
  if (!knowledge_.assume(a - b + 1, if_a)) return b;
  if_a = facts_;
  knowledge_.assume(a - b, if_a);
  return at_most(at_most(knowledge_.either(a, if_a, b, if_b), a), b);
}

Form Arithmetic::result_of(const Step& step, const Form& a, const Form& b) {
  const bool are_constant = a.is_constant() && b.is_constant();
  switch (step.operation) {
    case Step::kSum:
      return a + b;
    case Step::kDifference:
      return a - b;
    case Step::kProduct:
      return product(a, b);
    case Step::kQuotient:
      return are_constant && b.constant != 0 ? a.constant / b.constant : quotient(a, b);
    case Step::kRemainder:
      return are_constant && b.constant != 0 ? a.constant % b.constant : remainder(a, b);
    case Step::kShiftLeft:
      return shifted_left(a, b, step.bits);
    case Step::kShiftRight:
      return shifted_right(a, b);
    case Step::kAnd:
      return masked(a, b, step.bits);
    case Step::kOr:
      return are_constant ? a.constant | b.constant : mixed(a, b);
    case Step::kXor:
      return are_constant ? a.constant ^ b.constant : mixed(a, b);
    case Step::kMinimum:
      return minimum(a, b);
    case Step::kMaximum:
      return -minimum(-a, -b);
    default:
      return knowledge_.new_symbol();
  }
}

}  // namespace cuguard::proof
