#include "sim/emulate/linker.hpp"

#include "text/bytes.hpp"
#include "text/error.hpp"

namespace cuguard::emulate {
namespace {

constexpr std::uint64_t kLargestSharedOffset = 1 << 20;

}  // namespace

void Linker::link(const FunctionDefinition& kernel) {
  program_.most_threads = ptx::most_threads_of(kernel.unit->parse_head(*kernel.item));
  routine_for(kernel);
  decode_waiting(false);
  if (calls_pointers_) {
    // The pointer may come from another kernel, so it may be to any function.
    for (const ptx::Unit& unit : module_.units()) {
      for (const auto& [name, entry] : unit.functions()) {
        if (entry.is_defined && !entry.is_kernel) routine_for({&unit, &entry});
      }
    }
    decode_waiting(true);
  }
  program_.by_address.erase(Module::address_of(kernel));

  program_.dynamic_shared_offset =
      round_up(kReservedSharedBytes + program_.static_shared_bytes, dynamic_alignment_);
  for (const Slot slot : dynamic_addresses_) {
    Register& address = program_.constants[slot - kConstant];
    address.fill(address[0] + program_.dynamic_shared_offset);
  }
}

void Linker::decode_waiting(bool may_fail) {
  for (; !waiting_.empty(); waiting_.pop_front()) {
    const auto [function, routine] = waiting_.front();
    try {
      decode_function(function.unit->parse(*function.item), *function.unit, *this, *routine);
    } catch (const Error& error) {
      if (!may_fail) throw;
      routine->lack = error.what();
    }
  }
}

const Routine* Linker::routine_for(const FunctionDefinition& function) {
  const Routine*& known = program_.by_address[Module::address_of(function)];
  if (known == nullptr) {
    known = waiting_.emplace_back(function, &program_.routines.emplace_back()).second;
  }
  return known;
}

std::int64_t Linker::add_call(Call call, std::string_view callee, const ptx::Unit& user) {
  if (callee.empty()) {
    calls_pointers_ = true;
  } else {
    const FunctionDefinition function = module_.function(callee, &user);
    if (function.item == nullptr || function.item->is_kernel) throw Error("a call of {}", callee);
    call.callee = routine_for(function);
  }
  program_.calls.push_back(std::move(call));
  return std::ssize(program_.calls) - 1;
}

Slot Linker::constant(Bits value) {
  const auto [known, is_new] = constants_.emplace(value, kConstant + program_.constants.size());
  if (is_new) program_.constants.emplace_back().fill(value);
  return known->second;
}

std::uint64_t Linker::place_shared(const ptx::Variable& variable) {
  const std::uint64_t next = round_up(program_.static_shared_bytes, variable.alignment);
  if (variable.size > kLargestSharedOffset || next > kLargestSharedOffset) {
    throw Error("that much shared memory");
  }
  const auto [known, is_new] = shared_offsets_.emplace(variable.name.data(), next);
  if (is_new) program_.static_shared_bytes = next + variable.size;
  return kReservedSharedBytes + known->second;
}

Linker::Symbol Linker::own_symbol(const ptx::Variable& variable, const ptx::Unit& user,
                                  std::int64_t offset) {
  if (variable.space != Space::shared) {
    return {constant(module_.address_of({&user, &variable}, store_) + offset), variable.space};
  }
  if (variable.size != 0) return {constant(place_shared(variable) + offset), Space::shared};
  dynamic_alignment_ = std::clamp(variable.alignment, dynamic_alignment_, kLargestSharedOffset);
  dynamic_addresses_.push_back(kConstant + program_.constants.size());
  program_.constants.emplace_back().fill(offset);
  return {dynamic_addresses_.back(), Space::shared};
}

Linker::Symbol Linker::symbol(std::string_view name, const ptx::Unit& user, std::int64_t offset) {
  const VariableDefinition variable = module_.variable(name, &user);
  if (variable.item != nullptr) return own_symbol(*variable.item, *variable.unit, offset);
  return {constant(module_.address_of(name, user, store_)), Space::generic};
}

std::unique_ptr<Program> decode(Module& module, const FunctionDefinition& kernel,
                                VariableStore& store) {
  auto program = std::make_unique<Program>();
  Linker(module, store, *program).link(kernel);
  return program;
}

}  // namespace cuguard::emulate
