#include "intercept/lookups.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "intercept/next.hpp"
#include "intercept/routing.hpp"
#include "model/vendor.hpp"
#include "os/loader.hpp"

namespace cuguard::preload {
namespace {

// A runtime looks up the whole driver. Calls with nothing to check are left to go straight there.
bool is_worth_intercepting(const Function& function) {
  return function.callee.layer != Layer::driver || function.hook != nullptr || function.has_handles;
}

void* intercepting_dlsym(void* handle, const char* symbol) {
  const auto plain_dlsym = reinterpret_cast<decltype(&dlsym)>(address_of_real_dlsym());
  const elf::Module* caller = elf::module_at(__builtin_return_address(0));
  const bool is_scoped = handle != RTLD_DEFAULT && handle != RTLD_NEXT;
  void* real = plain_dlsym(handle == RTLD_NEXT ? RTLD_DEFAULT : handle, symbol);
  if (real == nullptr) return nullptr;

  if (own_module().contains(reinterpret_cast<std::uintptr_t>(real)) || !is_scoped) {
    real = find_real(symbol, caller);
    // Our own export must not make a program believe that CUDA is there. This sets dlerror.
    if (real == nullptr) {
      plain_dlsym(RTLD_NEXT, symbol);
      return nullptr;
    }
  }
  if (!elf::is_code(real)) return real;
  if (is_simulating() && !is_simulated(real)) {
    if (void* simulated = find_simulated(symbol, elf::module_at(real))) real = simulated;
  }
  Function* function = find_function(symbol);
  if (function == nullptr || !is_worth_intercepting(*function)) return real;
  return thunk_for({function, real, function->exported.per_thread_stream});
}

// Which of the functions called `name` is at `address`. One name can have several signatures, so
// a function is only taken for one that we know if the driver gives the same address for both.
Function* identify(void* getter, const char* name, void* address, std::uint64_t flags) {
  const elf::Module* driver = elf::module_at(getter);
  if (driver == nullptr) return nullptr;
  using GetProcAddress = Status (*)(const char*, void**, int, std::uint64_t, void*);
  constexpr int kFirstWithPerThreadStreams = 7000;

  const std::span<Function> rows = functions_from(name);
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
    if (row->callee.name != name || row->exported.per_thread_stream ||
        !is_worth_intercepting(*row) || find_in_module(*driver, row->symbol) == nullptr) {
      continue;
    }
    void* known = nullptr;
    reinterpret_cast<GetProcAddress>(getter)(
        name, &known, std::max(row->since, kFirstWithPerThreadStreams), flags, nullptr);
    if (known == address) return &*row;
  }
  return nullptr;
}

}  // namespace

void* intercept_address(void* getter, const char* name, void* address, std::uint64_t flags,
                        bool per_thread_stream) {
  if (own_module().contains(reinterpret_cast<std::uintptr_t>(address))) return address;
  Function* function = identify(getter, name, address, flags);
  return function != nullptr ? thunk_for({function, address, per_thread_stream}) : address;
}

// Returns the function that is to answer dlsym(..., symbol) for the code at `caller`.
extern "C" void* cuguard_choose_dlsym(const char* symbol, const void* caller) {
  next::free.get();
  // No other library call before this test: sanitizers use dlsym to set themselves up.
  if (symbol == nullptr ||
      !((symbol[0] == 'c' && symbol[1] == 'u') || (symbol[0] == 'n' && symbol[1] == 'v'))) {
    return address_of_real_dlsym();
  }
  const Function* function = find_function(symbol);
  const elf::Module* module = elf::module_at(caller);
  const bool is_own_business = function != nullptr && module != nullptr &&
                               (is_cuda_driver_module(module->path) ||
                                (module->is_vendor && function->callee.layer == Layer::library));
  // A library that is preloaded after us looks for the function behind its own.
  const bool is_interposer = function != nullptr && module != nullptr && !module->is_vendor &&
                             elf::module_at(real_dlsym(RTLD_NEXT, symbol)) == module;
  if (function == nullptr || is_own_business || is_interposer) {
    return address_of_real_dlsym();
  }
  return reinterpret_cast<void*>(&intercepting_dlsym);
}

}  // namespace cuguard::preload

extern "C" [[gnu::visibility("default")]] int dlclose(void* handle) noexcept {
  static constinit cuguard::preload::next::Next<int(void*) noexcept> real("dlclose");
  const int result = real.get()(handle);
  cuguard::elf::refresh_modules();
  return result;
}
