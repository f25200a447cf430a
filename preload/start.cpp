// Where the library wakes up.

#include <dlfcn.h>

#include <cerrno>

#include <unistd.h>
#include "frameworks/frameworks.hpp"
#include "intercept/imports.hpp"
#include "intercept/next.hpp"
#include "intercept/routing.hpp"
#include "intercept/static_runtime.hpp"
#include "model/simulation.hpp"
#include "model/vendor.hpp"
#include "options/environment.hpp"
#include "os/loader.hpp"
#include "os/unwinder.hpp"
#include "runtime/life.hpp"
#include "runtime/session.hpp"

namespace cuguard::preload {
namespace {

// False if the program was linked with cuguard after one of the libraries that it intercepts.
bool hooks_come_first() {
  for (const char* symbol : {"cuInit", "cudaMalloc", "cudnnCreate", "cublasCreate_v2", "dlclose"}) {
    const elf::Module* first = elf::module_at(first_definition(symbol));
    if (first == nullptr || first == &own_module()) continue;
    // Before glibc 2.34, dlclose is in libdl.
    if (is_nvidia_module(first->path) || first->path.ends_with("/libc.so.6") ||
        first->path.ends_with("/libdl.so.2")) {
      return false;
    }
  }
  return true;
}

void hear_of_shortfall(const Shortfall& shortfall) {
  runtime::Session* session = runtime::Session::if_started();
  checks::Call* call = checks::Call::running();
  if (session != nullptr && call != nullptr && locks_held == 0) {
    session->checker.tell(*call, shortfall);
  }
}

void start_emulator(const Options& options) {
  const SimulatorSettings settings{true, options.emulate_limit, hear_of_shortfall};
  reinterpret_cast<void (*)(const SimulatorSettings*)>(find_simulated(kSimulatorConnector))(
      &settings);
}

void examine_new_modules() {
  // The process is about to restart with the simulated device loaded.
  if (environment().options.is_simulated() && !is_simulating()) return;
  static constinit std::atomic<bool> is_first_time = true;
  const bool are_plugins = !is_first_time.exchange(false);
  if (!are_plugins && environment().options.emulate) start_emulator(environment().options);
  std::vector<const elf::Module*> modules = elf::loaded_modules();
  drop_unloaded_static_runtimes();
  std::erase_if(modules,
                [](const elf::Module* module) { return module->is_examined.exchange(true); });
  for (const elf::Module* module : modules) {
    mend_imports(*module, are_plugins);
    // This library has the imports and the texts by which a stripped runtime is known.
    if (module != &own_module()) {
      redirect_static_runtime(*module, runtime::Session::note_driver_only_view);
    }
  }
  if (environment().options.pools) attach_frameworks(modules);
}

[[gnu::constructor]] void start() {
  const int saved_errno = errno;
  start_own_unwinder();
  runtime::begin_process(hooks_come_first());
  examine_new_modules();
  errno = saved_errno;
}

}  // namespace

// Every module's _init calls __gmon_start__, if something exports it, before the module's
// constructors run: early enough to redirect a runtime that those are about to use. Our own
// constructors may not have run by then, which is why the library has no global that needs one.
[[gnu::visibility("default")]] void before_constructors() asm("__gmon_start__");

void before_constructors() {
  static constinit thread_local bool is_inside = false;
  // A library can ask to start before the C library, as valgrind's do.
  if (is_inside || (environ == nullptr && program_invocation_name[0] == '\0')) return;
  is_inside = true;
  const int saved_errno = errno;
  next::find_all();
  examine_new_modules();
  errno = saved_errno;
  is_inside = false;
}

}  // namespace cuguard::preload
