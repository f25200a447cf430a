// Hands out intercepting entry points from dlsym and cuGetProcAddress. That is how a static
// runtime, the vendor libraries and the frameworks reach the driver.

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include "call/call.hpp"
#include "hooks/hooks.hpp"
#include "hooks/libc.hpp"
#include "intercept/registry.hpp"
#include "intercept/routing.hpp"
#include "model/vendor.hpp"
#include "os/loader.hpp"
#include "tables/superseded.hpp"

namespace cuguard::preload {
namespace {

// A runtime looks up the whole driver. Calls with nothing to check are left to go straight there.
bool is_worth_intercepting(const Function& function) {
  return function.api->layer != Layer::driver || function.handler != nullptr ||
         !function.roles.empty();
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
  if (void* simulated = find_simulated(symbol)) real = simulated;
  Function* function = find_function(symbol);
  if (function == nullptr || !is_worth_intercepting(*function)) return real;
  return thunk_for({function, real, is_per_thread_symbol(symbol)});
}

// The driver picks a function's version by the CUDA version that it is asked for.
int version_that_selects(std::string_view symbol, int driver_version) {
#define CUGUARD_SELECT(superseded, version, ...) \
  if (symbol == #superseded) return version;
  CUGUARD_SUPERSEDED_FUNCTIONS(CUGUARD_SELECT)
  return std::min(driver_version, CUDA_VERSION);
}

// Which of the functions called `name` is at `address`. One name can have several signatures, so
// a function is only taken for the one that we know if the driver gives the same address for both.
Function* identify(const Call& call, const char* name, void* address, cuuint64_t flags) {
  const elf::Module* driver = elf::module_at(call.real());
  if (driver == nullptr) return nullptr;
  using GetProcAddress = CUresult (*)(const char*, void**, int, cuuint64_t, void*);
  const auto get_address = reinterpret_cast<GetProcAddress>(call.real());

  for (const std::string_view suffix : {"_v4", "_v3", "_v2", ""}) {
    Function* function = find_function(fmt::format("{}{}", name, suffix));
    if (function == nullptr || !is_worth_intercepting(*function)) continue;
    const auto get_version = reinterpret_cast<decltype(&cuDriverGetVersion)>(
        find_in_module(*driver, "cuDriverGetVersion"));
    int version = 0;
    if (get_version == nullptr || get_version(&version) != CUDA_SUCCESS ||
        find_in_module(*driver, function->symbol) == nullptr) {
      continue;
    }
    void* known = nullptr;
    get_address(name, &known, version_that_selects(function->symbol, version), flags, nullptr);
    if (known == address) return function;
  }
  return nullptr;
}

Status get_proc_address(Call& call, const char* name, void** address, int /*version*/,
                        cuuint64_t flags) {
  const Status status = call.forward();
  if (status != CUDA_SUCCESS || name == nullptr || address == nullptr || *address == nullptr ||
      own_module().contains(reinterpret_cast<std::uintptr_t>(*address))) {
    return status;
  }
  if (Function* function = identify(call, name, *address, flags)) {
    const bool per_thread = (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0;
    *address = thunk_for({function, *address, per_thread});
  }
  return status;
}

constexpr auto kHooks = std::to_array<Hook>({
    CUGUARD_HOOK(cuGetProcAddress_v2, get_proc_address),
    {"cuGetProcAddress", adapt<decltype(cuGetProcAddress_v2), get_proc_address>},
});

}  // namespace

std::span<const Hook> lookup_hooks() { return kHooks; }

// Returns the function that is to answer dlsym(..., symbol) for the code at `caller`.
extern "C" void* cuguard_choose_dlsym(const char* symbol, const void* caller) {
  find_next_free();
  // No other library call before this test: sanitizers use dlsym to set themselves up.
  if (symbol == nullptr || symbol[0] != 'c' || symbol[1] != 'u') {
    return address_of_real_dlsym();
  }
  const Function* function = find_function(symbol);
  const elf::Module* module = elf::module_at(caller);
  const bool is_own_business = function != nullptr && module != nullptr &&
                               (is_cuda_driver_module(module->path) ||
                                (module->is_vendor && function->api->layer == Layer::library));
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
  static constinit std::atomic<void*> real = nullptr;
  if (real == nullptr) real = cuguard::real_dlsym(RTLD_NEXT, "dlclose");
  const int result = reinterpret_cast<decltype(&dlclose)>(real.load())(handle);
  cuguard::elf::refresh_modules();
  return result;
}
