// Runs steps for all threads of a launch at once.
#pragma once

#include "device_code/proof/arithmetic.hpp"
#include "device_code/proof/proof.hpp"

namespace cuguard::proof {

// What follows from one answer of a predicate.
struct Claim {
  Form form;
  bool is_not_zero = false;  // Otherwise it is at most zero.
};

// What a register holds. A number has a form, and a predicate has claims.
struct Content {
  Form form = kFar;
  std::array<std::vector<Claim>, 2> claims = {};  // If it is false, and if it is true.
};

// All that is known at one place in the code, of the threads that came there one way.
struct Way {
  std::vector<const Content*> registers;  // Null for one that may hold anything.
  Facts facts = nullptr;
};

class Machine {
 public:
  Machine(const Slice& slice, const Premises& premises, Knowledge& knowledge);

  void run(const Step& step, Way& way);
  // Returns false if no thread gets that answer.
  bool assume(const Source& predicate, Way& way) {
    return assume(claims_of(predicate, way)[1], way.facts);
  }
  void merge(const Way& other, Way& way);
  const Content* keep(Form form) { return &contents_.emplace_back(Content{std::move(form)}); }

  [[nodiscard]] const std::vector<bool>& doubts() const { return doubts_; }  // By goal.

  // A rehearsal only guesses how a loop goes on. What has a symbol from this one on is taken not to
  // wrap around, claims are noted unproved, and goals are passed over.
  std::optional<Symbol> rehearsed_from;

 private:
  using Claims = std::array<std::vector<Claim>, 2>;

  void place_threads(const Premises& premises);
  Form value_of(const Argument& argument);
  Form untyped(const Source& source, const Way& way);
  Form typed(const Type& type, const Form& form, Way& way);
  Form read(const Source& source, Way& way) {
    return typed(source.type, untyped(source, way) + source.number, way);
  }
  Form number_from(const Step& step, Way& way);
  Form selected(const Step& step, Way& way);

  static Claims claims_of(const Source& source, const Way& way);
  Claims claims_from(const Step& step, Way& way);
  bool assume(const std::vector<Claim>& claims, Facts& facts);
  bool assume(const Claim& claim, Facts& facts);

  bool is_met(const Step& access, Way& way);

  const Slice& slice_;
  const Premises& premises_;
  Knowledge& knowledge_;
  std::vector<Form> inputs_;
  std::vector<Form> windows_;
  std::array<std::array<Form, 3>, 4> places_;  // By Source::Kind from kThread on, and by axis.
  Form lane_;
  std::deque<Content> contents_;
  std::vector<bool> doubts_;
};

}  // namespace cuguard::proof
