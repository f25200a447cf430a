// The C and C++ libraries' ways to release memory, none of which is right for CUDA's; and the
// calls that would displace the crash handler.
//
// Nothing here may free memory of cuguard's own. In the file that defines free and delete, the
// linker cannot send their calls to the arena; see own_memory.cpp.

#include <dlfcn.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>

#include "hooks/host_memory.hpp"
#include "intercept/next.hpp"
#include "intercept/routing.hpp"
#include "runtime/crash.hpp"
#include "runtime/session.hpp"

namespace cuguard::preload {
namespace {

inline void free_unchecked(void* pointer) {
  if (auto* function = next::free.get()) function(pointer);
}

using Free = void(void*);

// The one that operator delete would call, which the program may have in front of us.
[[gnu::noinline]] Free* find_programs_free() {
  void* const first = first_definition("free");
  const bool is_ours = own_module().contains(reinterpret_cast<std::uintptr_t>(first));
  return is_ours ? free_unchecked : reinterpret_cast<Free*>(first);
}

inline void free_as_the_program_would(void* pointer) {
  static constinit std::atomic<Free*> known = nullptr;
  if (known == nullptr) known = find_programs_free();
  known.load()(pointer);
}

template <class... Rest>
inline void delete_unchecked(next::Next<void(void*, Rest...) noexcept>& after_ours, void* pointer,
                             Rest... rest) {
  // A program written in C has no operator delete for the C++ libraries that it loads.
  if (auto* function = after_ours.get()) {
    function(pointer, rest...);
  } else {
    free_as_the_program_would(pointer);
  }
}

}  // namespace

}  // namespace cuguard::preload

using namespace cuguard::preload;

#define CUGUARD_MAY_RELEASE(pointer, api)                                                         \
  (!cuguard::runtime::inheritance.pages.may_contain(reinterpret_cast<std::uintptr_t>(pointer)) || \
   tell_release(pointer, api, CUGUARD_RETURN_SLOT))

CUGUARD_PUBLIC void free(void* pointer) noexcept {
  if (CUGUARD_MAY_RELEASE(pointer, "free")) free_unchecked(pointer);
}

CUGUARD_PUBLIC void* realloc(void* pointer, std::size_t size) noexcept {
  auto* const function = next::realloc.get();
  if (function != nullptr && CUGUARD_MAY_RELEASE(pointer, "realloc")) {
    return function(pointer, size);
  }
  errno = ENOMEM;
  return nullptr;
}

CUGUARD_PUBLIC int munmap(void* address, std::size_t size) noexcept {
  tell_unmap(address, size, CUGUARD_RETURN_SLOT);
  auto* const function = next::munmap.get();
  return function != nullptr ? function(address, size) : 0;
}

#define CUGUARD_DELETE(symbol, api, parameters, arguments)             \
  CUGUARD_PUBLIC void symbol parameters noexcept {                     \
    if (CUGUARD_MAY_RELEASE(pointer, api)) delete_unchecked arguments; \
  }

// clang-format off
CUGUARD_DELETE(_ZdlPv,  "delete",   (void* pointer), (next::delete_one, pointer))
CUGUARD_DELETE(_ZdaPv,  "delete[]", (void* pointer), (next::delete_array, pointer))
CUGUARD_DELETE(_ZdlPvm, "delete",   (void* pointer, std::size_t size), (next::sized_delete_one, pointer, size))
CUGUARD_DELETE(_ZdaPvm, "delete[]", (void* pointer, std::size_t size), (next::sized_delete_array, pointer, size))
// clang-format on

CUGUARD_PUBLIC int sigaction(int signal, const struct sigaction* action,
                             struct sigaction* previous) noexcept {
  return cuguard::runtime::change_signal_action(signal, action, previous);
}

CUGUARD_PUBLIC sighandler_t signal(int signal, sighandler_t handler) noexcept {
  if (!cuguard::runtime::is_watching_signal(signal)) return next::signal.get()(signal, handler);
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  struct sigaction previous {};
  return cuguard::runtime::change_signal_action(signal, &action, &previous) == 0
             ? previous.sa_handler
             : SIG_ERR;
}
