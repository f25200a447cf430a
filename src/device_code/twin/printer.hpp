// Writes the statements of one function as PTX again, with names that need no scopes.
#pragma once

#include <fmt/format.h>

#include <set>
#include <utility>

#include "device_code/twin/guards.hpp"

namespace cuguard::twin {

// What the functions of one twin have in common while they are written.
struct Workshop {
  explicit Workshop(std::span<const ptx::Unit* const> units) : program(units) {
    for (const ptx::Unit* unit : units) version = std::max(version, unit->version());
  }

  // Adds it to the plan if it is new.
  Index index_of(const Word& word);

  ptx::Version version;
  Plan plan;
  Program program;
  Tracer tracer{program, plan.origins};
};

std::string name_of(const Datum& datum);

class Printer {
 public:
  Printer(Workshop& workshop, const Routine& routine, const Guards& guards)
      : workshop_(workshop), routine_(routine), guards_(guards) {}

  template <class... Parts>
  void line(fmt::format_string<Parts...> text, Parts&&... parts) {
    fmt::format_to(std::back_inserter(code_), text, std::forward<Parts>(parts)...);
    code_ += '\n';
  }

  // Puts a new register before the other operands, and returns it.
  template <class... Parts>
  std::string compute(unsigned bits, std::string_view opcode, const Parts&... operands) {
    std::string result = new_register(bits);
    code_ += fmt::format("{} {}", opcode, result);
    ((code_ += fmt::format(", {}", operands)), ...);
    code_ += ";\n";
    return result;
  }

  std::string new_register(unsigned bits);
  std::string new_label() { return fmt::format("$guard{}", names_++); }
  // For code that only a bug leads to.
  void print_rare_label(std::string_view label);

  // Loads one of the twin's words. A called function has those that it needs as parameters.
  std::string load(const Word& word) { return load_at(workshop_.index_of(word)); }
  std::string load_at(Index word);
  [[nodiscard]] const std::set<Index>& loaded_words() const { return words_; }

  // A new register that holds zero, which ptxas cannot know.
  std::string hidden_zero();
  // A register that holds a shared array's address throughout the function.
  std::string start_of(const Datum& array);

  // An operand that is read at `position`, perhaps before its statement.
  std::string operand(const Reading& reading, std::size_t position);
  [[nodiscard]] std::string declaration(const ptx::Variable& variable) const;
  [[nodiscard]] std::string name_of_variable(const ptx::Variable& variable) const;

  // A moved statement sets registers of its own, which are copied where it was.
  void print(std::size_t index);
  void print_moved(std::size_t index, std::size_t position);
  void print_unmoved(std::size_t index);
  void print_call(std::size_t index, std::string_view function, const std::set<Index>& words);
  std::string directive(const ptx::Statement& statement);

  // In a rehearsal, an operand is computed where it is asked for, as if its basic block had begun
  // with these values in these registers. No register of the function's changes.
  void rehearse(std::map<Index, std::string> starts) { rehearsal_ = {std::move(starts), {}}; }
  void end_rehearsal() { rehearsal_.reset(); }

  // Goes on behind other code, and returns what it had printed.
  std::string exchange_code(std::string code) { return std::exchange(code_, std::move(code)); }
  // The declarations and first statements on which the printed code relies.
  [[nodiscard]] std::string opening() const;

  [[nodiscard]] const Routine& routine() const { return routine_; }
  [[nodiscard]] Workshop& workshop() const { return workshop_; }

 private:
  std::string list(std::span<const ptx::Operand> operands, std::size_t statement,
                   std::size_t position);
  std::string head_of(std::size_t index);
  std::string name_of_register(const ptx::Operand& reg, std::size_t statement,
                               std::size_t position);
  std::string rehearsed(std::size_t index, std::size_t position);

  Workshop& workshop_;
  const Routine& routine_;
  const Guards& guards_;
  std::string code_;
  std::string new_registers_;
  std::string first_statements_;
  std::map<const Datum*, std::string> starts_;
  std::size_t names_ = 0;
  std::set<Index> words_;

  struct Rehearsal {
    std::map<Index, std::string> starts;
    std::map<std::size_t, std::string> results;  // By statement.
  };
  std::optional<Rehearsal> rehearsal_;
};

}  // namespace cuguard::twin
