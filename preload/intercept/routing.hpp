// Finds the implementation that a caller would have reached without cuguard.
#pragma once

#include "elf/modules.hpp"
#include "intercept/function.hpp"

namespace cuguard::preload {

// What `caller` would have been linked to under that name. Null if nothing defines it.
void* find_real(const char* symbol, const elf::Module* caller);

// The same, remembered for each caller.
void* route(Function& function, const elf::Module* caller);

// One that `route` has remembered for the module that holds `caller`, or null.
inline const Route* known_route(const Function& function, std::uintptr_t caller) {
  const Route* known = function.routes.load(std::memory_order_acquire);
  while (known != nullptr && !(known->caller != nullptr && known->caller->contains(caller) &&
                               known->caller->is_loaded && known->provider->is_loaded)) {
    known = known->next;
  }
  return known;
}

inline constexpr int kNewestRelease = 13;
// A function that CUDA 12's runtime dropped.
inline constexpr const char* kOnlyInCuda11 = "cudaBindTexture";

// Null unless the simulated device is in use and defines the symbol. A function of the runtime is
// the one of that major release, or of the shared runtime that the caller uses.
void* find_simulated(const char* symbol, int release = kNewestRelease);
void* find_simulated(const char* symbol, const elf::Module* caller);
bool is_simulated(const void* function);
bool is_simulating();

// An entry point that intercepts the function and forwards to `binding.real`; or that itself,
// once every thunk is taken.
void* thunk_for(const Binding& binding);

const elf::Module& own_module();

// Looks in one module and its dependencies. Null for a symbol that only cuguard defines.
void* find_in_module(const elf::Module& module, const char* symbol);

}  // namespace cuguard::preload
