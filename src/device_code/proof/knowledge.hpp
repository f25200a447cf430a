// What is known of the symbols, and the bounds that follow from it.
//
// A fact says that a form is at most zero, and so bounds its newest symbol by older ones. A form
// is bounded by replacing its symbols with their bounds, newest first. That is Fourier-Motzkin
// elimination, cut short: a bound always holds, but need not be the best.
#pragma once

#include <deque>
#include <vector>

#include "device_code/proof/form.hpp"

namespace cuguard::proof {

struct Interval {
  Number lowest = -kFar;
  Number highest = kFar;
};

struct Fact {
  Form form;
  const Fact* earlier;
  std::size_t number;   // How many there are up to here.
  std::size_t symbols;  // How many had been made by then.
};

// All that holds on one way through the code, by the last that was learnt. Ways share their past.
using Facts = const Fact*;

Facts common_past(Facts a, Facts b);

class Knowledge {
 public:
  Form new_symbol(const Interval& interval = {});
  // Where an array starts. Only distances from there have bounds worth knowing.
  Form new_address(const Interval& interval);
  [[nodiscard]] Symbol next_symbol() const { return symbols_.size(); }

  // These stop looking once they have found a bound that is good enough.
  Number highest(const Form& form, Facts facts, Number enough = -kFar);
  Number lowest(const Form& form, Facts facts, Number enough = kFar) {
    return -highest(-form, facts, -enough);
  }
  Interval interval_of(const Form& form, Facts facts) {
    return {lowest(form, facts), highest(form, facts)};
  }
  bool is_within(const Form& form, const Interval& interval, Facts facts) {
    return highest(form, facts, interval.highest) <= interval.highest &&
           lowest(form, facts, interval.lowest) >= interval.lowest;
  }
  bool holds(const Form& form, Facts facts) { return highest(form, facts, 0) <= 0; }

  // Adds the fact, and what follows from it for older symbols. Returns false if it cannot hold.
  bool assume(const Form& form, Facts& facts);
  // Adds it just as it is.
  void note(const Form& form, Facts& facts);

  // Rounded down, for a divisor above zero. The same division always gives the same symbol.
  Form quotient(const Form& form, Number divisor, Facts& facts);
  // What is one or the other, where two ways meet.
  Form either(const Form& a, Facts facts_of_a, const Form& b, Facts facts_of_b);

  // In steps of a tenth of a microsecond, roughly. It is the same on every machine.
  std::uint64_t work = 0;

 private:
  struct Meaning {
    Interval interval;
    bool is_address = false;
    std::vector<Form> facts = {};  // They hold wherever it has a value.
    std::vector<Form> cases = {};  // If there are any, it equals one of them.
  };
  struct Division {
    Form dividend;
    Number divisor;
    Symbol quotient;
  };
  using Bounds = boost::container::small_vector<const Form*, 8>;

  // The facts that keep the term from growing.
  Bounds bounds_on(const Form::Term& term, Facts facts);
  [[nodiscard]] Number highest_alone(const Form::Term& term) const;
  [[nodiscard]] Number highest_alone(const Form& form) const;
  Number search(const Form& form, Facts facts, Number enough, int& tries);
  // By the cases of its newest symbol. It gives up on a bound that is `useless` or higher.
  Number search_cases(const Form& form, Facts facts, Number enough, Number useless, int& tries);
  bool learn(const Form& form, Facts& facts, int depth);
  Symbol quotient_symbol(const Form& form, Number divisor);

  std::deque<Meaning> symbols_;
  std::deque<Fact> facts_;
  std::vector<std::vector<Division>> divisions_;  // By the dividend's newest symbol.
};

}  // namespace cuguard::proof
