// Where the library wakes up.

#include <dlfcn.h>

#include <cerrno>

#include "intercept/next.hpp"
#include "intercept/routing.hpp"
#include "intercept/static_runtime.hpp"
#include "model/vendor.hpp"
#include "os/loader.hpp"
#include "runtime/life.hpp"
#include "runtime/session.hpp"

namespace cuguard::preload {
namespace {

// False if the program was linked with cuguard after one of the libraries that it intercepts.
bool hooks_come_first() {
  // Not RTLD_DEFAULT, which from here looks in this library first.
  void* program = dlopen(nullptr, RTLD_LAZY);
  for (const char* symbol : {"cuInit", "cudaMalloc", "cudnnCreate", "cublasCreate_v2", "dlclose"}) {
    const elf::Module* first = elf::module_at(real_dlsym(program, symbol));
    if (first == nullptr || first == &own_module()) continue;
    if (is_nvidia_module(first->path) || first->path.ends_with("/libc.so.6")) return false;
  }
  return true;
}

[[gnu::constructor]] void start() {
  const int saved_errno = errno;
  runtime::begin_process(hooks_come_first());
  redirect_static_runtimes(runtime::Session::note_driver_only_view);
  errno = saved_errno;
}

}  // namespace

// Every module's _init calls __gmon_start__, if something exports it, before the module's
// constructors run: early enough to redirect a runtime that those are about to use. Our own
// constructors may not have run by then, which is why the library has no global that needs one.
[[gnu::visibility("default")]] void before_constructors() asm("__gmon_start__");

void before_constructors() {
  static constinit thread_local bool is_inside = false;
  if (is_inside) return;
  is_inside = true;
  const int saved_errno = errno;
  next::find_all();
  redirect_static_runtimes(runtime::Session::note_driver_only_view);
  errno = saved_errno;
  is_inside = false;
}

}  // namespace cuguard::preload
