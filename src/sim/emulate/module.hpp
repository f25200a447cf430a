// The units of PTX that were linked together, and their variables on one device.
#pragma once

#include <memory>

#include "device_code/ptx/unit.hpp"
#include "sim/emulate/program.hpp"

namespace cuguard::emulate {

// Where a module keeps its variables.
class VariableStore {
 public:
  virtual ~VariableStore() = default;
  // The address of bytes that are all zero. Throws Error.
  virtual std::uint64_t place(const ptx::Variable& variable, std::uint64_t size) = 0;
  virtual void write(std::uint64_t address, std::string_view bytes) = 0;
};

template <class T>
struct Definition {
  const ptx::Unit* unit = nullptr;
  const T* item = nullptr;  // Null if there is none.
};
using FunctionDefinition = Definition<ptx::Unit::Entry>;
using VariableDefinition = Definition<ptx::Variable>;

// For one thread at a time. Whatever cannot be read or is not modelled makes it throw Error.
class Module {
 public:
  explicit Module(std::vector<std::string> texts);

  // As `user` sees them. Without one, a name is found in any unit.
  [[nodiscard]] FunctionDefinition function(std::string_view name,
                                            const ptx::Unit* user = nullptr) const;
  [[nodiscard]] VariableDefinition variable(std::string_view name,
                                            const ptx::Unit* user = nullptr) const;
  [[nodiscard]] const std::deque<ptx::Unit>& units() const { return units_; }

  // Of a function, or of a global or constant variable, which is made when it is first needed.
  std::uint64_t address_of(std::string_view name, const ptx::Unit& user, VariableStore& store);
  std::uint64_t address_of(const VariableDefinition& variable, VariableStore& store);
  static std::uint64_t address_of(const FunctionDefinition& function) {
    return reinterpret_cast<std::uint64_t>(function.item);
  }

 private:
  std::deque<ptx::Unit> units_;
  std::map<const char*, std::uint64_t> addresses_;  // By where the text names them.
};

// In linker.cpp. `kernel` must be defined.
std::unique_ptr<Program> decode(Module& module, const FunctionDefinition& kernel,
                                VariableStore& store);

}  // namespace cuguard::emulate
