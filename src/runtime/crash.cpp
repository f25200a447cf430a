#include "runtime/crash.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "arch/fault.hpp"
#include "options/environment.hpp"
#include "os/loader.hpp"
#include "runtime/life.hpp"
#include "runtime/session.hpp"

namespace cuguard::runtime {
namespace {

struct Watch {
  int signal;
  std::atomic<bool> is_installed = false;
  struct sigaction programs_action {};
};

constinit std::array<Watch, 5> watches{{{SIGSEGV}, {SIGABRT}, {SIGBUS}, {SIGFPE}, {SIGILL}}};
// A child of vfork shares this memory, but has signal actions of its own.
constinit std::atomic<int> watching_process = 0;
constinit std::atomic<bool> reports_crashes = false;

Watch* watch_of(int signal) {
  Watch* found = std::ranges::find(watches, signal, &Watch::signal);
  return found != watches.end() && found->is_installed ? found : nullptr;
}

int real_sigaction(int signal, const struct sigaction* action, struct sigaction* previous) {
  using Function = int (*)(int, const struct sigaction*, struct sigaction*);
  static constinit std::atomic<void*> real = nullptr;
  if (real == nullptr) real = real_dlsym(RTLD_NEXT, "sigaction");
  return reinterpret_cast<Function>(real.load())(signal, action, previous);
}

// The program's stack for signals may be just large enough for its own handler. No signal may come
// meanwhile: the kernel would take that stack for unused.
template <class Work>
void on_own_stack(Work work) {
  constexpr std::size_t kSize = std::size_t{1} << 20;
  void* const stack =
      mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (stack == MAP_FAILED) return;
  const std::uint64_t all = ~std::uint64_t{0};
  std::uint64_t before = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
  arch::call_on_stack(
      &work, [](void* given) { (*static_cast<Work*>(given))(); },
      static_cast<char*>(stack) + kSize);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, nullptr, sizeof before);
  syscall(SYS_munmap, stack, kSize);
}

void record_fault(const siginfo_t& info, const ucontext_t& context) {
  Session* session = Session::if_started();
  const auto address = reinterpret_cast<std::uintptr_t>(info.si_addr);
  if (session == nullptr || locks_held != 0 || !inheritance.pages.may_contain(address)) return;
  on_own_stack([&] {
    session->tell("", nullptr,
                  events::CpuFault{address, arch::faulting_instruction(context),
                                   arch::is_write_fault(context)});
  });
}

void die(int signal, bool was_sent) {
  Session* session = Session::if_started();
  if (session != nullptr && session->ledger.pid() == getpid()) {
    session->ledger.end(ledger::Ending::signaled, signal);
    if (reports_crashes && locks_held == 0) on_own_stack([&] { report_crash(*session); });
  }
  const struct sigaction fatal {};
  real_sigaction(signal, &fatal, nullptr);
  // A true fault happens again on return, and so leaves the right core dump.
  if (was_sent) raise(signal);
}

void on_fault(int signal, siginfo_t* info, void* context) {
  const bool was_sent = info->si_code <= 0;
  const int saved_errno = errno;
  if (signal == SIGSEGV && !was_sent) record_fault(*info, *static_cast<ucontext_t*>(context));
  errno = saved_errno;

  Watch& watch = *std::ranges::find(watches, signal, &Watch::signal);
  const auto handler = watch.programs_action.sa_handler;
  const auto handler_with_details = watch.programs_action.sa_sigaction;
  const int flags = watch.programs_action.sa_flags;
  if ((flags & SA_RESETHAND) != 0) watch.programs_action = {};
  // The kernel keeps the first process of a container from such signals.
  if (was_sent && (handler == SIG_IGN || (handler == SIG_DFL && getpid() == 1))) return;
  if (handler == SIG_DFL || handler == SIG_IGN) {
    die(signal, was_sent);
  } else if ((flags & SA_SIGINFO) != 0) {
    handler_with_details(signal, info, context);
  } else {
    handler(signal);
  }
}

int stand_in_front_of(Watch& watch, const struct sigaction& action) {
  watch.programs_action = action;
  struct sigaction ours = action;
  ours.sa_sigaction = on_fault;
  ours.sa_flags = static_cast<int>((action.sa_flags | SA_SIGINFO) & ~SA_RESETHAND);
  return real_sigaction(watch.signal, &ours, nullptr);
}

}  // namespace

void install_crash_handler() {
  watching_process = getpid();
  // A container ends with its first process, which may be a shell that waits only for this one.
  reports_crashes = !environment().is_under_launcher() && (getpid() == 1 || getppid() == 1);
  for (Watch& watch : std::span(watches).first(reports_crashes ? watches.size() : 1)) {
    struct sigaction present {};
    if (real_sigaction(watch.signal, nullptr, &present) != 0) continue;
    watch.is_installed = present.sa_sigaction == on_fault || stand_in_front_of(watch, present) == 0;
  }
}

bool is_watching_signal(int signal) { return watch_of(signal) != nullptr; }

int change_signal_action(int signal, const struct sigaction* action, struct sigaction* previous) {
  Watch* watch = watch_of(signal);
  struct sigaction before {};
  if (watch == nullptr || real_sigaction(signal, nullptr, &before) != 0) {
    return real_sigaction(signal, action, previous);
  }
  if (before.sa_sigaction == on_fault) before = watch->programs_action;
  int result = 0;
  if (action != nullptr) {
    result = getpid() == watching_process ? stand_in_front_of(*watch, *action)
                                          : real_sigaction(signal, action, nullptr);
  }
  if (previous != nullptr) *previous = before;
  return result;
}

}  // namespace cuguard::runtime
