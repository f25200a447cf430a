// Links a kernel: finds what its names stand for, in its own unit or in another.
#pragma once

#include <deque>
#include <map>

#include "device_code/ptx/unit.hpp"
#include "device_code/twin/plan.hpp"

namespace cuguard::twin {

struct Routine : ptx::Function {
  const ptx::Unit* unit;
};

// A variable in global, constant or shared memory, of which all copies of a function have one.
struct Datum : ptx::Variable {
  Index number;
  bool is_borrowed;  // From the program's own module.
};

// Whatever takes a name throws Error.
class Program {
 public:
  explicit Program(std::span<const ptx::Unit* const> units) : units_(units) {}

  const Routine& kernel(std::string_view name);

  // Null for a function that the driver provides, such as vprintf.
  const Routine* callee(const Routine& caller, const ptx::Statement& call);

  // Null for an operand that is no such variable.
  const Datum* datum(const Routine& user, const ptx::Operand& operand);

  [[nodiscard]] const std::deque<Datum>& data() const { return data_; }
  // The declarations of the driver's functions that are called, by name.
  [[nodiscard]] const std::map<std::string_view, std::string_view>& imports() const {
    return imports_;
  }

 private:
  const Routine* find_routine(std::string_view name, const ptx::Unit* home);
  [[nodiscard]] const ptx::Variable& find_variable(std::string_view name,
                                                   const ptx::Unit& home) const;

  std::span<const ptx::Unit* const> units_;
  std::map<const ptx::Unit::Entry*, Routine> routines_;
  std::map<const ptx::Variable*, const Datum*> known_data_;
  std::deque<Datum> data_;
  std::map<std::string_view, std::string_view> imports_;
};

// The operands of a call that name its function, and that list its arguments; that may be absent.
const ptx::Operand& target_of(const ptx::Statement& call);
std::span<const ptx::Operand> arguments_of(const ptx::Statement& call);

}  // namespace cuguard::twin
