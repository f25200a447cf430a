// A whole number that is not known, as a sum of multiples of symbols.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>

namespace cuguard::proof {

// There is room for the product of two 64-bit numbers that are not both huge.
__extension__ using Number = __int128;

// What reaches this stays there, and stands for any number beyond.
inline constexpr Number kFar = Number{1} << 120;

constexpr Number power_of_two(unsigned exponent) { return Number{1} << exponent; }
constexpr Number magnitude(Number number) { return number < 0 ? -number : number; }
constexpr bool is_far(Number number) { return magnitude(number) >= kFar; }

Number plus(Number a, Number b);
Number times(Number a, Number b);
// These are for a divisor above zero.
Number floor_of(Number number, Number divisor);
inline Number ceiling_of(Number number, Number divisor) { return -floor_of(-number, divisor); }
Number common_divisor(Number a, Number b);

using Symbol = std::uint32_t;  // They are numbered as they are made.

struct Form {
  struct Term {
    bool operator==(const Term&) const = default;

    Symbol symbol;
    Number factor;
  };

  Form(Number constant = 0) : constant(constant) {}
  static Form of(Symbol symbol, Number factor = 1);

  bool operator==(const Form&) const = default;

  [[nodiscard]] bool is_constant() const { return terms.empty() && !is_lost(); }
  // One of its numbers has overflowed, so it says nothing.
  [[nodiscard]] bool is_lost() const { return is_far(constant); }
  [[nodiscard]] const Term& newest() const { return terms.back(); }
  // What its values can differ by. Zero for a constant.
  [[nodiscard]] Number stride() const;
  // The largest power of two that divides all its values, up to 2^64.
  [[nodiscard]] Number alignment() const;
  // For a divisor of all its factors. The constant is rounded down.
  [[nodiscard]] Form over(Number divisor) const;

  boost::container::small_vector<Term, 4> terms;  // Oldest first.
  Number constant;
};

// a + b * factor
Form added(const Form& a, const Form& b, Number factor);

inline Form operator+(const Form& a, const Form& b) { return added(a, b, 1); }
inline Form operator-(const Form& a, const Form& b) { return added(a, b, -1); }
inline Form operator-(const Form& form) { return added(0, form, -1); }
inline Form operator*(const Form& form, Number factor) { return added(0, form, factor); }

}  // namespace cuguard::proof
