#include "runtime/crash.hpp"

#include <dlfcn.h>

#include "arch/fault.hpp"
#include "os/loader.hpp"
#include "runtime/session.hpp"

namespace cuguard::runtime {
namespace {

constinit std::atomic<bool> is_installed = false;
constinit struct sigaction programs_action {};

int real_sigaction(int signal, const struct sigaction* action, struct sigaction* previous) {
  using Function = int (*)(int, const struct sigaction*, struct sigaction*);
  static constinit std::atomic<void*> real = nullptr;
  if (real == nullptr) real = real_dlsym(RTLD_NEXT, "sigaction");
  return reinterpret_cast<Function>(real.load())(signal, action, previous);
}

void record_fault(const siginfo_t& info, const ucontext_t& context) {
  Session* session = Session::if_started();
  const bool was_sent = info.si_code <= 0;
  if (session == nullptr || was_sent || locks_held != 0) return;
  session->tell(
      "", nullptr,
      events::CpuFault{reinterpret_cast<std::uintptr_t>(info.si_addr),
                       arch::faulting_instruction(context), arch::is_write_fault(context)});
}

void on_fault(int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  record_fault(*info, *static_cast<ucontext_t*>(context));
  errno = saved_errno;

  const struct sigaction action = programs_action;
  if ((action.sa_flags & SA_RESETHAND) != 0) programs_action = {};
  const bool was_sent = info->si_code <= 0;
  if (action.sa_handler == SIG_IGN && was_sent) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    if (Session* session = Session::if_started()) {
      session->ledger.end(ledger::Ending::signaled, signal);
    }
    const struct sigaction fatal {};
    real_sigaction(signal, &fatal, nullptr);
    // A true fault happens again on return, and so leaves the right core dump.
    if (was_sent) raise(signal);
  } else if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

int stand_in_front_of(const struct sigaction& action) {
  programs_action = action;
  struct sigaction ours = action;
  ours.sa_sigaction = on_fault;
  ours.sa_flags = static_cast<int>((action.sa_flags | SA_SIGINFO) & ~SA_RESETHAND);
  return real_sigaction(SIGSEGV, &ours, nullptr);
}

}  // namespace

void install_crash_handler() {
  struct sigaction present {};
  if (!is_installed && real_sigaction(SIGSEGV, nullptr, &present) == 0) {
    is_installed = stand_in_front_of(present) == 0;
  }
}

bool is_watching_signal(int signal) { return signal == SIGSEGV && is_installed; }

int change_signal_action(int signal, const struct sigaction* action, struct sigaction* previous) {
  if (!is_watching_signal(signal)) return real_sigaction(signal, action, previous);
  const struct sigaction before = programs_action;
  const int result = action != nullptr ? stand_in_front_of(*action) : 0;
  if (previous != nullptr) *previous = before;
  return result;
}

}  // namespace cuguard::runtime
