// The C and C++ libraries' ways to release memory, none of which is right for CUDA's; and the
// calls that would displace the crash handler.

#include "hooks/libc.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>
#include <new>

#include "call/call.hpp"
#include "device/process_memory.hpp"
#include "intercept/routing.hpp"
#include "os/loader.hpp"
#include "runtime/crash.hpp"

namespace cuguard::preload {
namespace {

// The definition that follows ours. Its first use can come before anything has looked it up.
template <class Type>
class Next {
 public:
  constexpr explicit Next(const char* symbol) : symbol_(symbol) {}

  // Null while the look-up itself, which may free, is under way; or if there is no other.
  Type* get() {
    void* function = function_.load(std::memory_order_relaxed);
    return reinterpret_cast<Type*>(function != nullptr || is_missing_ ? function : look_up());
  }

 private:
  [[gnu::noinline]] void* look_up() noexcept {
    static constinit thread_local const Next* under_way = nullptr;
    if (under_way == this) return nullptr;
    const Next* outer = std::exchange(under_way, this);
    void* function = real_dlsym(RTLD_NEXT, symbol_);
    under_way = outer;
    function_ = function;
    is_missing_ = function == nullptr;
    return function;
  }

  const char* symbol_;
  std::atomic<void*> function_ = nullptr;
  std::atomic<bool> is_missing_ = false;
};

constinit Next<void(void*) noexcept> next_free("free");
constinit Next<void*(void*, std::size_t) noexcept> next_realloc("realloc");
constinit Next<int(void*, std::size_t) noexcept> next_munmap("munmap");
constinit Next<sighandler_t(int, sighandler_t) noexcept> next_signal("signal");
constinit Next<void(void*) noexcept> next_delete("_ZdlPv");
constinit Next<void(void*) noexcept> next_delete_array("_ZdaPv");
constinit Next<void(void*, std::size_t) noexcept> next_sized_delete("_ZdlPvm");
constinit Next<void(void*, std::size_t) noexcept> next_sized_delete_array("_ZdaPvm");

// The driver frees and unmaps memory of its own, and so does cuguard.
runtime::Session* session_to_tell() {
  const bool is_programs = !Call::is_any_running() && locks_held == 0 && annotations.ignoring == 0;
  return is_programs ? runtime::Session::if_started() : nullptr;
}

void report(runtime::Session& session, Finding finding, stack::ReturnSlot slot) {
  const int saved_errno = errno;
  finding.with(cuguard::Role::here, session.stacks.capture(slot));
  session.report(finding);
  errno = saved_errno;
}

Finding released_while_registered(const track::Item& block, std::string_view api) {
  Finding finding = track::mismatched_free(block, api);
  finding.with(Fact::fix, fmt::format("call {} before {}",
                                      block.resource().release_for(block.key().layer), api));
  return finding;
}

// Returns whether the call may go ahead: the heap would crash on memory that is not its own.
[[gnu::noinline]] bool check_release(const void* pointer, std::string_view api,
                                     stack::ReturnSlot slot) noexcept {
  runtime::Session* session = session_to_tell();
  if (session == nullptr) return true;
  const std::uint64_t address = Address(pointer);
  Finding finding(Kind::mismatched_free);
  bool is_heaps = false;
  {
    const auto tracker = session->tracker.lock();
    track::Item* block = tracker->blocks.find(address);
    // The heap may have been given the addresses of a block that is gone.
    if (block == nullptr || !(block->is_live() || block->state == track::State::held)) return true;
    is_heaps = block->resource().space == Space::registered;
    if (is_heaps && (block->address != address || !block->is_owed)) return true;
    if (block->address == address) tracker->sites.settle(*block);
    if (is_heaps) {
      finding = released_while_registered(*block, api);
    } else {
      finding =
          block->is_live() ? track::mismatched_free(*block, api) : track::double_free(*block, api);
    }
  }
  report(*session, std::move(finding), slot);
  return is_heaps || session->options.passive;
}

void check_unmap(std::uint64_t address, std::size_t size, stack::ReturnSlot slot) {
  runtime::Session* session = session_to_tell();
  if (session == nullptr) return;
  std::optional<Finding> finding;
  for (const auto tracker = session->tracker.lock();
       auto* block : tracker->blocks.overlapping(address, address + size)) {
    if (!block->is_live() || !block->is_owed || block->resource().space != Space::registered) {
      continue;
    }
    if (block->key().holder != Holder::program) continue;
    tracker->sites.settle(*block);
    finding = released_while_registered(*block, "munmap");
  }
  if (finding) report(*session, *std::move(finding), slot);
}

inline void free_unchecked(void* pointer) {
  if (auto* function = next_free.get()) function(pointer);
}

// As operator delete does, whose malloc may be one that the program has in front of us.
[[gnu::noinline]] void free_as_the_program_would(void* pointer) {
  static constinit std::atomic<void*> first = nullptr;
  if (first == nullptr) first = real_dlsym(dlopen(nullptr, RTLD_LAZY), "free");
  if (own_module().contains(Address(first.load()))) {
    free_unchecked(pointer);
  } else {
    reinterpret_cast<void (*)(void*)>(first.load())(pointer);
  }
}

template <class... Rest>
inline void delete_unchecked(Next<void(void*, Rest...) noexcept>& next, void* pointer,
                             Rest... rest) {
  // A program written in C has no operator delete for the C++ libraries that it loads.
  if (auto* function = next.get()) {
    function(pointer, rest...);
  } else {
    free_as_the_program_would(pointer);
  }
}

}  // namespace

void find_next_free() { next_free.get(); }

void find_next_libc_functions() {
  [](auto&... next) { (next.get(), ...); }(next_free, next_realloc, next_munmap, next_signal,
                                           next_delete, next_delete_array, next_sized_delete,
                                           next_sized_delete_array);
}

}  // namespace cuguard::preload

using namespace cuguard::preload;

#define CUGUARD_PUBLIC extern "C" [[gnu::visibility("default")]]
#define CUGUARD_MAY_RELEASE(pointer, api) \
  (!cuda_pages.may_contain(Address(pointer)) || check_release(pointer, api, CUGUARD_RETURN_SLOT))

CUGUARD_PUBLIC void free(void* pointer) noexcept {
  if (CUGUARD_MAY_RELEASE(pointer, "free")) free_unchecked(pointer);
}

CUGUARD_PUBLIC void* realloc(void* pointer, std::size_t size) noexcept {
  auto* const function = next_realloc.get();
  if (function != nullptr && CUGUARD_MAY_RELEASE(pointer, "realloc")) {
    return function(pointer, size);
  }
  errno = ENOMEM;
  return nullptr;
}

CUGUARD_PUBLIC int munmap(void* address, std::size_t size) noexcept {
  check_unmap(Address(address), size, CUGUARD_RETURN_SLOT);
  auto* const function = next_munmap.get();
  return function != nullptr ? function(address, size) : 0;
}

#define CUGUARD_DELETE(symbol, api, parameters, arguments)             \
  CUGUARD_PUBLIC void symbol parameters noexcept {                     \
    if (CUGUARD_MAY_RELEASE(pointer, api)) delete_unchecked arguments; \
  }

// clang-format off
CUGUARD_DELETE(_ZdlPv,  "delete",   (void* pointer), (next_delete, pointer))
CUGUARD_DELETE(_ZdaPv,  "delete[]", (void* pointer), (next_delete_array, pointer))
CUGUARD_DELETE(_ZdlPvm, "delete",   (void* pointer, std::size_t size), (next_sized_delete, pointer, size))
CUGUARD_DELETE(_ZdaPvm, "delete[]", (void* pointer, std::size_t size), (next_sized_delete_array, pointer, size))
// clang-format on

CUGUARD_PUBLIC int sigaction(int signal, const struct sigaction* action,
                             struct sigaction* previous) noexcept {
  return cuguard::runtime::change_signal_action(signal, action, previous);
}

CUGUARD_PUBLIC sighandler_t signal(int signal, sighandler_t handler) noexcept {
  if (!cuguard::runtime::is_watching_signal(signal)) return next_signal.get()(signal, handler);
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  struct sigaction previous {};
  return cuguard::runtime::change_signal_action(signal, &action, &previous) == 0
             ? previous.sa_handler
             : SIG_ERR;
}
