#include "device_code/proof/induction.hpp"

#include <utility>

namespace cuguard::proof {

Induction::Induction(const Loop& loop, Way entry, Machine& machine, Knowledge& knowledge)
    : entry_(std::move(entry)),
      machine_(machine),
      knowledge_(knowledge),
      first_symbol_(knowledge.next_symbol()) {
  for (const Index reg : loop.registers) {
    const Content* first = std::exchange(entry_.registers[reg], nullptr);
    if (first == nullptr || first->form.is_lost()) continue;
    variables_.push_back({first->form, reg, knowledge.new_symbol().newest().symbol});
  }
}

Way Induction::start_of_rehearsal() {
  Way way = entry_;
  for (const Variable& variable : variables_) {
    way.registers[variable.reg] = machine_.keep(variable.first + Form::of(variable.moved));
  }
  return way;
}

Form Induction::next_of(const Variable& variable, const Way& way) {
  const Content* next = way.registers[variable.reg];
  return next != nullptr ? next->form : kFar;
}

Form Induction::head_of(const Variable& variable) {
  return variable.first + Form::of(variable.count, variable.stride);
}

void Induction::find_course(Variable& variable, std::span<const Way> returns) {
  const auto change_on = [&](const Way& way) {
    return next_of(variable, way) - variable.first - Form::of(variable.moved);
  };
  const Form change = returns.empty() ? 0 : change_on(returns.front());
  if (change.is_constant() &&
      std::ranges::all_of(returns, [&](const Way& way) { return change_on(way) == change; })) {
    variable.stride = change.constant;
    variable.count = turn_;
    return;
  }
  variable.stride = kFar;
  for (const Way& way : returns) {
    // It keeps the alignment of all that it is moved by.
    Form moves = next_of(variable, way) - variable.first;
    moves.terms.erase(
        std::remove_if(moves.terms.begin(), moves.terms.end(),
                       [&](const auto& term) { return term.symbol == variable.moved; }),
        moves.terms.end());
    variable.stride = std::min(variable.stride, moves != 0 ? moves.alignment() : 1);
  }
  variable.count = knowledge_.new_symbol().newest().symbol;
}

Form Induction::carried_over(Form test, const Way& way) const {
  Form carried;
  while (!test.terms.empty() && test.newest().symbol >= first_symbol_) {
    const auto [symbol, factor] = test.newest();
    // What a register holds at the end of one turn, it holds at the start of the next.
    const auto source =
        std::ranges::find_if(variables_, [&, symbol = symbol](const Variable& each) {
          const Form next = next_of(each, way);
          return !next.terms.empty() && next.newest().symbol == symbol;
        });
    if (source == variables_.end()) return kFar;
    const Form next = next_of(*source, way);
    if (factor % next.newest().factor != 0) return kFar;
    const Number share = factor / next.newest().factor;
    test = added(test, next, -share);
    carried = added(carried, head_of(*source), share);
  }
  return carried + test;
}

// At the first turn, all counts are zero.
void Induction::suggest(const Form& fact) {
  Form at_first = fact;
  while (!at_first.terms.empty() && at_first.newest().symbol >= turn_) at_first.terms.pop_back();
  if (at_first != fact && std::ranges::find(facts_, fact) == facts_.end() &&
      knowledge_.holds(at_first, entry_.facts)) {
    facts_.push_back(fact);
  }
}

void Induction::guess(std::span<const Way> returns) {
  turn_ = knowledge_.new_symbol({0, kFar}).newest().symbol;
  for (Variable& variable : variables_) find_course(variable, returns);
  for (const Variable& variable : variables_) {
    if (variable.count == turn_) continue;
    const Form count = Form::of(variable.count);
    for (const Form& fact : {count, -count, -head_of(variable)}) suggest(fact);
    for (const Way& way : returns) {
      suggest(head_of(variable) - std::max(knowledge_.highest(variable.first, entry_.facts),
                                           knowledge_.highest(next_of(variable, way), way.facts)));
    }
  }
  for (const Way& way : returns) {
    for (Facts test = way.facts; test != entry_.facts; test = test->earlier) {
      ++knowledge_.work;
      suggest(carried_over(test->form, way));
    }
  }
}

Way Induction::start_of_turn() {
  Way way = entry_;
  for (const Variable& variable : variables_) {
    way.registers[variable.reg] = machine_.keep(head_of(variable));
  }
  for (const Form& fact : facts_) knowledge_.assume(fact, way.facts);
  return way;
}

Form Induction::advanced(const Form& fact, const Way& way) const {
  Form later = fact;
  for (const auto& [symbol, factor] : fact.terms) {
    if (symbol == turn_) later = later + factor;
    if (symbol <= turn_) continue;
    const auto variable = std::ranges::find(variables_, symbol, &Variable::count);
    if (variable == variables_.end()) return kFar;
    const Form count = (next_of(*variable, way) - variable->first).over(variable->stride);
    later = added(later, count - Form::of(symbol), factor);
  }
  return later;
}

bool Induction::confirm(std::span<const Way> returns) {
  std::size_t dropped = 0;
  for (const Way& way : returns) {
    dropped += std::erase_if(variables_, [&](const Variable& variable) {
      const Form next = next_of(variable, way);
      return variable.count == turn_ ? next != head_of(variable) + variable.stride
                                     : (next - variable.first).alignment() < variable.stride;
    });
    dropped += std::erase_if(facts_, [&](const Form& fact) {
      return !knowledge_.holds(advanced(fact, way), way.facts);
    });
  }
  return dropped == 0;
}

}  // namespace cuguard::proof
