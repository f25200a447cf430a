#include "device_code/twin/program.hpp"

namespace cuguard::twin {
namespace {

bool is_the_drivers(std::string_view function) {
  return function == "vprintf" || function == "malloc" || function == "free" ||
         function == "__assertfail";
}

// The compiler's own texts never change, and several units may use one name for them.
bool is_literal(std::string_view variable) {
  return variable.starts_with("$str") || variable.starts_with("__unnamed_");
}

}  // namespace

const ptx::Operand& target_of(const ptx::Statement& call) {
  const std::size_t index = call.result() != nullptr ? 1 : 0;
  if (index >= call.operands.size()) throw Error("a call has no function");
  return call.operands[index];
}

std::span<const ptx::Operand> arguments_of(const ptx::Statement& call) {
  const ptx::Operand& last = call.operands.back();
  return &last != &target_of(call) ? last.parts : std::span<const ptx::Operand>();
}

const Routine* Program::find_routine(std::string_view name, const ptx::Unit* home) {
  const ptx::Unit* owner = nullptr;
  const ptx::Unit::Entry* best = nullptr;
  for (const ptx::Unit* unit : units_) {
    const auto found = unit->functions().find(name);
    if (found == unit->functions().end() || !found->second.is_defined) continue;
    const ptx::Unit::Entry& entry = found->second;
    const bool is_own = unit == home && !entry.is_weak;
    const bool is_reachable = entry.is_visible || home == nullptr;
    if (is_own || (is_reachable && (best == nullptr || (best->is_weak && !entry.is_weak)))) {
      owner = unit;
      best = &entry;
    }
    if (is_own) break;
  }
  if (best == nullptr) return nullptr;
  if (!routines_.contains(best)) routines_.emplace(best, Routine{owner->parse(*best), owner});
  const Routine& routine = routines_.at(best);
  for (const ptx::Variable& variable : routine.variables) {
    if (variable.in_register != ptx::kNone) {
      throw Error("{} is passed in a register", variable.name);
    }
  }
  return &routine;
}

const Routine& Program::kernel(std::string_view name) {
  const Routine* kernel = find_routine(name, nullptr);
  if (kernel == nullptr || !kernel->is_kernel) throw Refusal(Omission::no_ptx, "");
  return *kernel;
}

const Routine* Program::callee(const Routine& caller, const ptx::Statement& call) {
  const ptx::Operand& target = target_of(call);
  // The pointer would lead into the program's own module, which expects its own constants.
  if (target.kind != ptx::Operand::kSymbol) throw Refusal(Omission::function_pointers, "");
  const Routine* routine = find_routine(target.text, caller.unit);
  if (routine != nullptr && !routine->is_kernel) return routine;
  const auto declaration = caller.unit->functions().find(target.text);
  if (!is_the_drivers(target.text) || declaration == caller.unit->functions().end()) {
    throw Refusal(Omission::foreign_call, target.text);
  }
  imports_.emplace(target.text, declaration->second.text);
  return nullptr;
}

const ptx::Variable& Program::find_variable(std::string_view name, const ptx::Unit& home) const {
  const auto own = home.variables().find(name);
  if (own == home.variables().end()) {
    if (home.functions().contains(name)) throw Refusal(Omission::function_pointers, "");
    throw Error("nothing is called {}", name);
  }
  if (!own->second.is_external && !own->second.is_visible) return own->second;
  for (const ptx::Unit* unit : units_) {
    const auto found = unit->variables().find(name);
    if (found != unit->variables().end() && found->second.is_visible) return found->second;
  }
  return own->second;
}

const Datum* Program::datum(const Routine& user, const ptx::Operand& operand) {
  if (operand.kind != ptx::Operand::kSymbol && operand.kind != ptx::Operand::kVariable) {
    return nullptr;
  }
  const ptx::Variable& variable = operand.kind == ptx::Operand::kSymbol
                                      ? find_variable(operand.text, *user.unit)
                                      : user.variables[operand.index];
  if (variable.space == ptx::Space::local || variable.space == ptx::Space::parameter) {
    if (operand.kind == ptx::Operand::kSymbol) throw Error("{} is in no function", variable.name);
    return nullptr;
  }
  const Datum*& known = known_data_[&variable];
  if (known == nullptr) {
    const bool is_borrowed = variable.space != ptx::Space::shared && !is_literal(variable.name);
    known = &data_.emplace_back(Datum{variable, static_cast<Index>(data_.size()), is_borrowed});
  }
  return known;
}

}  // namespace cuguard::twin
