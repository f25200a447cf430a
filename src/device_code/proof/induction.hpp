// What holds at the head of a loop, at every turn.
//
// A rehearsal of one turn suggests it: registers that grow by a constant, and the tests that lead
// back to the head. Whatever fails to hold at the first turn, or to pass from one turn to the next,
// is dropped until the rest does.
#pragma once

#include <span>

#include "device_code/proof/machine.hpp"

namespace cuguard::proof {

class Induction {
 public:
  Induction(const Loop& loop, Way entry, Machine& machine, Knowledge& knowledge);

  // Where the rehearsal starts: each register that the loop changes may have moved by any amount.
  Way start_of_rehearsal();
  // These take the ways that lead back to the head.
  void guess(std::span<const Way> returns);
  // Returns false if a guess has been dropped, so that the turn has to be run again.
  bool confirm(std::span<const Way> returns);

  Way start_of_turn();

 private:
  // A register that holds `first` + `stride` * `count`.
  struct Variable {
    Form first;
    Index reg;
    Symbol moved;      // In the rehearsal, it holds `first` + this.
    Symbol count = 0;  // For one that grows by its stride at each turn, that is `turn_`.
    Number stride = 0;
  };

  static Form next_of(const Variable& variable, const Way& way);
  static Form head_of(const Variable& variable);
  void find_course(Variable& variable, std::span<const Way> returns);
  // What a test that a turn has passed says at the start of the next.
  [[nodiscard]] Form carried_over(Form test, const Way& way) const;
  void suggest(const Form& fact);
  // With `turn_` and the counts as they are at the next turn.
  [[nodiscard]] Form advanced(const Form& fact, const Way& way) const;

  Way entry_;
  Machine& machine_;
  Knowledge& knowledge_;
  Symbol first_symbol_;  // Those before it stay as they are throughout the loop.
  Symbol turn_ = 0;      // How many have ended. The counts are the symbols after it.
  std::vector<Variable> variables_;
  std::vector<Form> facts_;
};

}  // namespace cuguard::proof
