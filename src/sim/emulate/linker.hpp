// Gathers the functions that a kernel can reach into a Program, and gives them what they share.
#pragma once

#include "sim/emulate/module.hpp"

namespace cuguard::emulate {

class Linker {
 public:
  Linker(Module& module, VariableStore& store, Program& program)
      : module_(module), store_(store), program_(program) {}

  void link(const FunctionDefinition& kernel);

  // The rest is for the decoder. It throws Error for what is not defined.

  Slot constant(Bits value);
  // The address in its own space, plus `offset`.
  struct Symbol {
    Slot address;
    Space space;
  };
  Symbol symbol(std::string_view name, const ptx::Unit& user, std::int64_t offset);
  Symbol own_symbol(const ptx::Variable& variable, const ptx::Unit& user, std::int64_t offset);

  // Without a name, the call is through a pointer. Returns the call's index.
  std::int64_t add_call(Call call, std::string_view callee, const ptx::Unit& user);

 private:
  const Routine* routine_for(const FunctionDefinition& function);
  void decode_waiting(bool may_fail);
  std::uint64_t place_shared(const ptx::Variable& variable);

  Module& module_;
  VariableStore& store_;
  Program& program_;
  std::deque<std::pair<FunctionDefinition, Routine*>> waiting_;
  bool calls_pointers_ = false;
  std::map<Bits, Slot> constants_{{0, kZero}};
  // By where the text names them, which tells apart those of one name.
  std::map<const char*, std::uint64_t> shared_offsets_;
  // Dynamic shared memory follows all that is static, so these constants are finished last.
  std::vector<Slot> dynamic_addresses_;
  std::uint64_t dynamic_alignment_ = 16;
};

// In decoder.cpp. Throws Error, with the thing that is not modelled.
void decode_function(const ptx::Function& function, const ptx::Unit& unit, Linker& linker,
                     Routine& routine);

}  // namespace cuguard::emulate
