#include "os/loader.hpp"

#include <dlfcn.h>

#include <atomic>

#include "arch/glibc.hpp"

namespace cuguard {

void* address_of_real_dlsym() {
  // No guarded static: sanitizers call dlsym before anything else works.
  static constinit std::atomic<void*> real = nullptr;
  if (real.load(std::memory_order_relaxed) == nullptr) {
    real = dlvsym(RTLD_NEXT, "dlsym", arch::kFirstGlibcVersion);
  }
  return real.load(std::memory_order_relaxed);
}

void* real_dlsym(void* handle, const char* name) {
  void* symbol =
      reinterpret_cast<void* (*)(void*, const char*)>(address_of_real_dlsym())(handle, name);
  // The program must not find our failure in dlerror.
  if (symbol == nullptr) dlerror();
  return symbol;
}

void* first_definition(const char* name) {
  static constinit std::atomic<void*> program = nullptr;
  if (program == nullptr) program = dlopen(nullptr, RTLD_LAZY);
  return real_dlsym(program, name);
}

}  // namespace cuguard
