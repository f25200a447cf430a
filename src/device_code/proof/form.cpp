#include "device_code/proof/form.hpp"

#include <utility>

namespace cuguard::proof {

Number plus(Number a, Number b) {
  if (is_far(a) || is_far(b)) return is_far(a) ? a : b;
  return std::clamp(a + b, -kFar, kFar);
}

Number times(Number a, Number b) {
  Number product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return (a < 0) == (b < 0) ? kFar : -kFar;
  return std::clamp(product, -kFar, kFar);
}

Number floor_of(Number number, Number divisor) {
  if (divisor <= 1 || is_far(number)) return number;
  const Number quotient = number / divisor;
  return quotient * divisor > number ? quotient - 1 : quotient;
}

Number common_divisor(Number a, Number b) {
  while (b != 0) a = std::exchange(b, a % b);
  return magnitude(a);
}

Form Form::of(Symbol symbol, Number factor) {
  Form form;
  if (factor != 0) form.terms.push_back({symbol, factor});
  return form;
}

Number Form::stride() const {
  Number stride = 0;
  for (auto term = terms.begin(); term != terms.end() && stride != 1; ++term) {
    stride = common_divisor(term->factor, stride);
  }
  return stride;
}

Number Form::alignment() const {
  if (is_lost()) return 1;
  Number bits = constant | power_of_two(64);
  for (const Term& term : terms) bits |= term.factor;
  return bits & -bits;
}

Form Form::over(Number divisor) const {
  Form part = *this;
  if (divisor <= 1) return part;
  for (Term& term : part.terms) term.factor /= divisor;
  part.constant = floor_of(constant, divisor);
  return part;
}

Form added(const Form& a, const Form& b, Number factor) {
  Form sum = plus(a.constant, times(b.constant, factor));
  if (sum.is_lost()) return kFar;
  const auto* own = a.terms.data();
  const auto* const end = own + a.terms.size();
  for (const Form::Term& term : b.terms) {
    while (own != end && own->symbol < term.symbol) sum.terms.push_back(*own++);
    Number total = times(term.factor, factor);
    if (own != end && own->symbol == term.symbol) total = plus(total, (own++)->factor);
    if (is_far(total)) return kFar;
    if (total != 0) sum.terms.push_back({term.symbol, total});
  }
  while (own != end) sum.terms.push_back(*own++);
  return sum;
}

}  // namespace cuguard::proof
