#include "device_code/proof/knowledge.hpp"

namespace cuguard::proof {
namespace {

constexpr int kMostTries = 40;  // Of facts, for one bound.
constexpr int kDeepestConsequence = 3;
constexpr std::size_t kMostBounds = 6;  // Of one symbol: the latest are the tightest.

std::size_t number_of(Facts facts) { return facts != nullptr ? facts->number : 0; }

// As a fact about whole numbers, 2x + 1 <= 0 says that x + 1 <= 0.
Form tightened(const Form& fact) { return -(-fact).over(fact.stride()); }

// The multiples of two forms that have the same newest term, but for its sign.
std::pair<Number, Number> balance(const Form& a, const Form& b) {
  const Number shared = common_divisor(a.newest().factor, b.newest().factor);
  return {magnitude(b.newest().factor) / shared, magnitude(a.newest().factor) / shared};
}

Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.lowest, b.lowest), std::max(a.highest, b.highest)};
}

}  // namespace

Facts common_past(Facts a, Facts b) {
  while (a != b) {
    Facts& longer = number_of(a) > number_of(b) ? a : b;
    longer = longer->earlier;
  }
  return a;
}

Form Knowledge::new_symbol(const Interval& interval) {
  if (interval.lowest == interval.highest && !is_far(interval.lowest)) return interval.lowest;
  // A bound that is far on its own side would be taken for none on the other.
  symbols_.push_back({{std::min(interval.lowest, kFar - 1), std::max(interval.highest, 1 - kFar)}});
  return Form::of(symbols_.size() - 1);
}

Form Knowledge::new_address(const Interval& interval) {
  symbols_.push_back({interval, true});
  return Form::of(symbols_.size() - 1);
}

Knowledge::Bounds Knowledge::bounds_on(const Form::Term& term, Facts facts) {
  Bounds bounds;
  const auto consider = [&](const Form& fact) {
    if (fact.newest().symbol == term.symbol && (fact.newest().factor > 0) == (term.factor > 0)) {
      bounds.push_back(&fact);
    }
  };
  std::uint64_t passed = 0;
  for (; facts != nullptr && facts->symbols > term.symbol && bounds.size() < kMostBounds;
       facts = facts->earlier, ++passed) {
    consider(facts->form);
  }
  for (const Form& fact : symbols_[term.symbol].facts) consider(fact);
  work += passed / 32;
  return bounds;
}

Number Knowledge::highest_alone(const Form::Term& term) const {
  const Interval& interval = symbols_[term.symbol].interval;
  return std::max(times(term.factor, term.factor > 0 ? interval.highest : interval.lowest),
                  1 - kFar);
}

Number Knowledge::highest_alone(const Form& form) const {
  if (form.is_lost()) return kFar;
  Number highest = form.constant;
  for (const Form::Term& term : form.terms) {
    highest = std::max(plus(highest, highest_alone(term)), 1 - kFar);
  }
  return highest;
}

Number Knowledge::search(const Form& form, Facts facts, Number enough, int& tries) {
  ++work;
  const Number plain = highest_alone(form);
  if (plain <= enough || form.terms.empty()) return plain;

  // It is bounded in units of its stride, which rounds the bound down to a value that it can have.
  const Number stride = form.stride();
  Form rest = (form - form.constant).over(stride);
  enough = floor_of(plus(enough, -form.constant), stride);
  Number best = highest_alone(rest);
  while (!rest.terms.empty() && !rest.is_lost() && best > enough) {
    for (const Form* fact : bounds_on(rest.newest(), facts)) {
      if (best <= enough || --tries < 0) break;
      const auto [own, other] = balance(rest, *fact);
      const Number bound =
          search(added(rest * own, *fact, -other), facts, plus(times(enough, own), own - 1), tries);
      best = std::min(best, floor_of(bound, own));
    }
    if (best > enough) best = std::min(best, search_cases(rest, facts, enough, best, tries));
    rest.constant = plus(rest.constant, highest_alone(rest.newest()));
    rest.terms.pop_back();
  }
  return std::max(plus(std::max(times(best, stride), 1 - kFar), form.constant), 1 - kFar);
}

Number Knowledge::search_cases(const Form& form, Facts facts, Number enough, Number useless,
                               int& tries) {
  const auto [symbol, factor] = form.newest();
  Number highest = symbols_[symbol].cases.empty() ? kFar : 1 - kFar;
  for (const Form& value : symbols_[symbol].cases) {
    if (highest >= useless || --tries < 0) return kFar;
    highest = std::max(highest,
                       search(added(form, value - Form::of(symbol), factor), facts, enough, tries));
  }
  return highest;
}

Number Knowledge::highest(const Form& form, Facts facts, Number enough) {
  int tries = kMostTries;
  return search(form, facts, enough, tries);
}

void Knowledge::note(const Form& form, Facts& facts) {
  if (form.terms.empty()) return;
  facts = &facts_.emplace_back(Fact{form, facts, number_of(facts) + 1, symbols_.size()});
}

bool Knowledge::learn(const Form& form, Facts& facts, int depth) {
  if (form.terms.empty()) return form.is_lost() || form.constant <= 0;
  const Form fact = tightened(form);
  if (depth == 0 ? highest_alone(fact) <= 0 : holds(fact, facts)) return true;
  if (lowest(fact, facts, 1) > 0) return false;
  note(fact, facts);
  if (depth == kDeepestConsequence) return true;

  // A form without this symbol never comes upon the fact, so the older symbols get their own.
  const Form::Term& term = fact.newest();
  const Form::Term opposite{term.symbol, -term.factor};
  for (const Form* bound : bounds_on(opposite, facts)) {
    const auto [own, other] = balance(fact, *bound);
    if (!learn(added(fact * own, *bound, other), facts, depth + 1)) return false;
  }
  const Form newest = Form::of(term.symbol, term.factor);
  const Form rest = fact - newest;
  if (rest.terms.empty()) return true;
  if (!learn(rest - highest_alone(opposite), facts, depth + 1)) return false;
  if (magnitude(term.factor) == 1) return true;
  // Rounding may tell more of the symbol than the fact does.
  const Form rounded = newest + lowest(rest, facts);
  if (rounded.is_lost() || highest_alone(tightened(rounded)) <= 0) return true;
  return learn(rounded, facts, 0);
}

bool Knowledge::assume(const Form& form, Facts& facts) { return learn(form, facts, 0); }

Symbol Knowledge::quotient_symbol(const Form& form, Number divisor) {
  divisions_.resize(symbols_.size());
  std::vector<Division>& known = divisions_[form.newest().symbol];
  work += known.size() / 8;
  for (const Division& division : known) {
    if (division.divisor == divisor && division.dividend == form) return division.quotient;
  }
  const Symbol quotient = known.emplace_back(Division{form, divisor, next_symbol()}).quotient;
  const Form remainder = form - Form::of(quotient, divisor);
  symbols_.push_back(
      {{floor_of(-highest_alone(-form), divisor), floor_of(highest_alone(form), divisor)},
       false,
       {-remainder, remainder - (divisor - 1)}});
  return quotient;
}

Form Knowledge::quotient(const Form& form, Number divisor, Facts& facts) {
  if (is_far(plus(magnitude(form.constant), divisor))) return new_symbol();
  const Number shared = common_divisor(form.stride(), divisor);
  if (shared == divisor) return form.over(divisor);
  if (shared > 1) return quotient(form.over(shared), divisor / shared, facts);
  // An address is kept out of it, so that one which is rounded stays in its array.
  Form address;
  for (const Form::Term& term : form.terms) {
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): `shared` divides `divisor`, so leaves no 0.
    if (symbols_[term.symbol].is_address && term.factor % divisor == 0) {
      address.terms.push_back(term);
    }
  }
  const Form rest = form - address;
  const Interval interval = interval_of(rest, facts);
  const Number least = floor_of(interval.lowest, divisor);
  const Number most = floor_of(interval.highest, divisor);
  if (least == most) return address.over(divisor) + least;

  const Form whole = Form::of(quotient_symbol(rest, divisor));
  for (const Form& fact : {whole - most, least - whole}) {
    if (highest_alone(fact) > 0) note(fact, facts);
  }
  return address.over(divisor) + whole;
}

Form Knowledge::either(const Form& a, Facts facts_of_a, const Form& b, Facts facts_of_b) {
  if (a == b) return a;
  if (a.is_lost() || b.is_lost()) return new_symbol();
  Form shared = a.constant;
  Form address;
  for (const Form::Term& term : a.terms) {
    if (std::ranges::find(b.terms, term) == b.terms.end()) continue;
    shared.terms.push_back(term);
    if (symbols_[term.symbol].is_address) address.terms.push_back(term);
  }
  const auto interval_beyond = [&](const Form& part) {
    return hull(interval_of(a - part, facts_of_a), interval_of(b - part, facts_of_b));
  };
  const Form own_of_b = b - shared;
  if (own_of_b.is_lost()) return new_symbol();
  const Number stride =
      common_divisor(common_divisor((a - shared).stride(), own_of_b.stride()), own_of_b.constant);
  const Interval own = interval_beyond(shared);
  const Form symbol = new_symbol({ceiling_of(own.lowest, stride), floor_of(own.highest, stride)});
  Form value = added(shared, symbol, stride);
  if (symbol.terms.empty()) return value;
  if (!(a - b).terms.empty()) {
    symbols_.back().cases = {(a - shared).over(stride), own_of_b.over(stride)};
  }
  if (shared.terms.size() != address.terms.size()) {
    const Interval whole = interval_beyond(address);
    for (const Form& fact : {value - address - whole.highest, whole.lowest - (value - address)}) {
      if (!fact.is_lost()) symbols_.back().facts.push_back(fact);
    }
  }
  return value;
}

}  // namespace cuguard::proof
