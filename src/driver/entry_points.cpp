#include "driver/entry_points.hpp"

#include <dlfcn.h>

#include <atomic>

#include "os/loader.hpp"

namespace cuguard::driver {
namespace {

constexpr EntryPoints kAbsent;
constinit std::atomic<const EntryPoints*> loaded = nullptr;

#define CUGUARD_QUOTED(name) #name
#define CUGUARD_LOAD(name) \
  found->name = EntryPoint<decltype(::name)>(real_dlsym(library, CUGUARD_QUOTED(name)));

[[gnu::noinline]] const EntryPoints& load() {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) {
    dlerror();
    return kAbsent;
  }
  auto* found = new EntryPoints();
  CUGUARD_DRIVER_FUNCTIONS(CUGUARD_LOAD)
  const EntryPoints* other = nullptr;
  if (!loaded.compare_exchange_strong(other, found)) delete found;
  return *loaded.load();
}

}  // namespace

const EntryPoints& entry_points() {
  const EntryPoints* known = loaded.load(std::memory_order_acquire);
  return known != nullptr ? *known : load();
}

}  // namespace cuguard::driver
