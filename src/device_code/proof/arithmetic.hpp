// What integer instructions make of forms. A register holds the low bits of its form.
#pragma once

#include "device_code/proof/knowledge.hpp"
#include "device_code/proof/slice.hpp"

namespace cuguard::proof {

Interval interval_of(const Type& type);

// On one way through the code, whose facts it may add to.
class Arithmetic {
 public:
  Arithmetic(Knowledge& knowledge, Facts& facts) : knowledge_(knowledge), facts_(facts) {}

  // The number of that type with the same low bits.
  Form as(const Type& type, const Form& form);

  // For an operation of two numbers. Those that need a type have been given it.
  Form result_of(const Step& step, const Form& a, const Form& b);

 private:
  Interval range(const Form& form) { return knowledge_.interval_of(form, facts_); }
  bool is_natural(const Form& form) { return knowledge_.holds(-form, facts_); }
  Form multiple_within(Number stride, const Interval& interval);
  Form at_most(Form result, const Form& bound);
  Form rounded_down(const Form& form, Number unit);

  Form product(const Form& a, const Form& b);
  Form quotient(const Form& a, const Form& b);
  Form remainder(const Form& a, const Form& b);
  Form shifted_left(const Form& a, const Form& b, unsigned bits);
  Form shifted_right(const Form& a, const Form& b);
  Form masked(const Form& a, const Form& b, unsigned bits);
  Form mixed(const Form& a, const Form& b);
  Form minimum(const Form& a, const Form& b);

  Knowledge& knowledge_;
  Facts& facts_;
};

}  // namespace cuguard::proof
