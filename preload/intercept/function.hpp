// One row of the API table, as an intercepted function.
#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <string_view>

#include "api/signature.hpp"
#include "arch/entry.hpp"
#include "elf/modules.hpp"
#include "model/function.hpp"

namespace cuguard::preload {

struct Function;

// A function, and which of its implementations a caller gets.
struct Binding {
  Function* function = nullptr;
  void* real = nullptr;  // Null for an exported symbol, where it depends on the caller.
  bool per_thread_stream = false;
};
static_assert(sizeof(Binding) == arch::kBindingBytes);

// Where one module's calls of a function go. The list only grows, so it is read without a lock.
struct Route {
  const elf::Module* caller = nullptr;
  const elf::Module* provider = nullptr;
  void* real = nullptr;
  const Route* next = nullptr;
};

class Call;
using Hook = Status (*)(Call&);

// What every call reads comes first, to share a cache line.
struct alignas(64) Function {
  Binding exported;  // First, so that an exported symbol can enter with the Function's address.
  Callee callee;
  Hook hook;
  const api::Signature* signature;
  std::uint8_t stack_words;
  bool has_handles;
  bool has_older_version;  // The next row is the same symbol's, with other parameters.
  std::atomic<bool> has_first_route;
  int since;
  const char* symbol;
  std::atomic<const Route*> routes = nullptr;
  Route first_route = {};  // Most functions have one, which is kept here to spare a cache miss.
};

// In the table's order. The table names hooks, so it is preload/hooks that defines this.
std::span<Function> all_functions();

// The rows whose symbols start with `prefix`.
std::span<Function> functions_from(std::string_view prefix);

// The newest version. Null if the symbol is not intercepted.
Function* find_function(std::string_view symbol);

// The version that `release` has. If that is unknown, the one that takes the most arguments.
const Function& version_in(const Function& newest, std::optional<int> release);

}  // namespace cuguard::preload
