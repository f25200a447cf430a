#include "device/driver.hpp"

#include <dlfcn.h>

#include <atomic>

#include "os/loader.hpp"

namespace cuguard::preload {

#define CUGUARD_QUOTED(name) #name

const Driver& driver() {
  static constinit std::atomic<const Driver*> loaded = nullptr;
  if (const Driver* known = loaded.load(std::memory_order_acquire)) return *known;

  // Only if the program has loaded it.
  void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) {
    dlerror();
    static const Driver kAbsent;
    return kAbsent;
  }
  auto* functions = new Driver();
#define CUGUARD_LOAD(name) \
  functions->name = DriverFunction<decltype(::name)>(real_dlsym(library, CUGUARD_QUOTED(name)));
  CUGUARD_DRIVER_FUNCTIONS(CUGUARD_LOAD)
  const Driver* other = nullptr;
  if (!loaded.compare_exchange_strong(other, functions)) delete functions;
  return *loaded.load();
}

std::uint64_t current_context() {
  CUcontext context = nullptr;
  driver().cuCtxGetCurrent(&context);
  return reinterpret_cast<std::uintptr_t>(context);
}

int current_device() {
  CUdevice device = 0;
  return driver().cuCtxGetDevice(&device) == CUDA_SUCCESS ? device : 0;
}

bool device_has(CUdevice_attribute attribute) {
  int value = 0;
  return driver().cuDeviceGetAttribute(&value, attribute, current_device()) == CUDA_SUCCESS &&
         value != 0;
}

CUstream resolve_stream(CUstream stream, bool per_thread) {
  if (stream != nullptr) return stream;
  return per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

ContextScope::ContextScope(std::uint64_t context)
    : is_pushed_(context != current_context() &&
                 driver().cuCtxPushCurrent(reinterpret_cast<CUcontext>(context)) == CUDA_SUCCESS),
      is_entered_(context != 0 && (is_pushed_ || context == current_context())) {}

ContextScope::~ContextScope() {
  CUcontext popped = nullptr;
  if (is_pushed_) driver().cuCtxPopCurrent(&popped);
}

}  // namespace cuguard::preload
