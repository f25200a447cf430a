#include "intercept/routing.hpp"

#include <dlfcn.h>

#include <fmt/format.h>

#include "model/vendor.hpp"
#include "options/environment.hpp"
#include "os/console.hpp"
#include "os/loader.hpp"
#include "text/strings.hpp"

namespace cuguard::preload {

using arch::kThunks;

extern "C" {
constinit std::array<Binding, kThunks> cuguard_thunk_bindings{};
}

namespace {

bool is_nvidias(const void* address) {
  const elf::Module* module = elf::module_at(address);
  return module != nullptr && is_nvidia_module(module->path);
}

// The major release of the shared runtime that the caller uses, or else of the first that is
// loaded.
int release_of_runtime(const elf::Module* caller) {
  const auto release_in = [](const elf::Module* module) {
    const std::string_view file = module != nullptr ? file_name_of(module->path) : "";
    if (!file.starts_with("libcudart")) return 0;
    if (contains(file, ".so.11")) return 11;
    return contains(file, ".so.12") ? 12 : kNewestRelease;
  };
  if (caller != nullptr && !caller->is_program) {
    if (const int own = release_in(elf::module_at(find_in_module(*caller, "cudaMalloc")))) {
      return own;
    }
  }
  for (const elf::Module* module : elf::loaded_modules()) {
    if (const int first = release_in(module)) return first;
  }
  return kNewestRelease;
}

void* open_simulator() {
  const Environment& own = environment();
  if (!own.options.is_simulated()) return nullptr;
  void* handle = dlopen(own.installation.simulator().c_str(), RTLD_LAZY | RTLD_NOLOAD);
  dlerror();
  return handle;
}

// No guarded static: its guard would be held while waiting for the loader.
void* simulator() {
  static constinit std::atomic<void*> handle = nullptr;
  if (handle == nullptr) handle = open_simulator();
  return handle;
}

}  // namespace

const elf::Module& own_module() {
  return *elf::module_at(reinterpret_cast<std::uintptr_t>(&own_module));
}

bool is_simulating() { return simulator() != nullptr; }

bool is_simulated(const void* function) {
  const elf::Module* module = elf::module_at(function);
  return module != nullptr && module->path.ends_with(kSimulatorFile);
}

// See src/sim/older_releases.cpp.
void* find_simulated(const char* symbol, int release) {
  if (!is_simulating()) return nullptr;
  std::string_view name = symbol;
  if (name.ends_with("_ptsz")) name.remove_suffix(5);
  for (; release < kNewestRelease; ++release) {
    if (void* older = real_dlsym(simulator(), fmt::format("{}_cuda{}", name, release).c_str())) {
      return older;
    }
    dlerror();
  }
  return real_dlsym(simulator(), symbol);
}

void* find_simulated(const char* symbol, const elf::Module* caller) {
  if (!is_simulating()) return nullptr;
  return find_simulated(symbol,
                        is_runtime_symbol(symbol) ? release_of_runtime(caller) : kNewestRelease);
}

void* find_in_module(const elf::Module& module, const char* symbol) {
  void* handle = dlopen(module.is_program ? nullptr : module.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) {
    dlerror();
    return nullptr;
  }
  void* address = real_dlsym(handle, symbol);
  dlclose(handle);
  return own_module().contains(reinterpret_cast<std::uintptr_t>(address)) ? nullptr : address;
}

void* find_real(const char* symbol, const elf::Module* caller) {
  if (void* simulated = find_simulated(symbol, caller)) return simulated;
  // Another preloaded library keeps its turn. Between two of NVIDIA's, the caller's own wins:
  // two CUDA versions can share a process.
  void* next = real_dlsym(RTLD_NEXT, symbol);
  if (next != nullptr && !is_nvidias(next)) return next;
  const bool has_own = caller != nullptr && !caller->is_program;
  if (void* own = has_own ? find_in_module(*caller, symbol) : nullptr) return own;
  if (next != nullptr) return next;
  // A tail call, or a call through a pointer, hides the module that has the dependency.
  for (const elf::Module* module : elf::loaded_modules()) {
    if (!is_nvidias(reinterpret_cast<const void*>(module->begin))) continue;
    if (void* any = find_in_module(*module, symbol)) return any;
  }
  return nullptr;
}

void* route(Function& function, const elf::Module* caller) {
  const Route* first = function.routes.load(std::memory_order_acquire);
  for (const Route* known = first; known != nullptr; known = known->next) {
    if (known->caller == caller && known->provider->is_loaded) return known->real;
  }
  void* real = find_real(function.symbol, caller);
  const elf::Module* provider = real != nullptr ? elf::module_at(real) : nullptr;
  if (provider == nullptr) return real;
  Route* added = function.has_first_route.exchange(true) ? new Route() : &function.first_route;
  *added = {caller, provider, real, first};
  while (!function.routes.compare_exchange_weak(added->next, added)) {
  }
  return real;
}

void* thunk_for(const Binding& binding) {
  // A slot is claimed through `taken`, and may be reused by others once it is `ready`. Two threads
  // that race may each take one for the same binding, which is harmless.
  static constinit std::atomic<std::size_t> taken = 0;
  static constinit std::array<std::atomic<bool>, kThunks> ready{};
  for (std::size_t i = 0; i < std::min(taken.load(), kThunks); ++i) {
    const Binding& known = cuguard_thunk_bindings[i];
    if (ready[i] && known.real == binding.real && known.function == binding.function &&
        known.per_thread_stream == binding.per_thread_stream) {
      return arch::thunk(i);
    }
  }
  const std::size_t index = taken++;
  if (index == kThunks) {
    say(fmt::format("more than {} functions were looked up; calls to further ones go unchecked",
                    kThunks));
  }
  if (index >= kThunks) return binding.real;
  cuguard_thunk_bindings[index] = binding;
  ready[index] = true;
  return arch::thunk(index);
}

}  // namespace cuguard::preload
