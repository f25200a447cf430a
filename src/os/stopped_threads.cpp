#include "os/stopped_threads.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "os/files.hpp"
#include "text/strings.hpp"

// glibc's other name for clone, which ThreadSanitizer does not intercept: it would take the child
// for a fork.
decltype(clone) plain_clone asm("__clone");

namespace cuguard {
namespace {

// The child has the thread-local storage of its parent, so it keeps away from the C library's and
// the sanitizers' wrappers.
template <class Data = long>
bool ask_ptrace(int request, int thread, Data data = 0) {
  return syscall(SYS_ptrace, request, thread, nullptr, data) == 0;
}

void finish_stopping(StoppedThreads::Thread& thread) {
  int status = 0;
  arch::Registers& registers = thread.registers;
  thread.is_stopped = syscall(SYS_wait4, thread.id, &status, __WALL, nullptr) == thread.id &&
                      WIFSTOPPED(status) &&
                      ask_ptrace(PTRACE_GETREGS, thread.id, &registers.general);
  if (!thread.is_stopped) return;
  ask_ptrace(PTRACE_GETFPREGS, thread.id, &registers.vectors);
  if (status >> 16 != PTRACE_EVENT_STOP) {
    thread.signal = WSTOPSIG(status);
  } else if (registers.restart_interrupted_call()) {
    ask_ptrace(PTRACE_SETREGS, thread.id, &registers.general);
  }
}

}  // namespace

// Not with opendir, which uses the program's malloc.
std::vector<ThreadName> other_threads() {
  std::vector<ThreadName> threads;
  const int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  std::vector<char> entries(8192);
  for (long size = 0;
       (size = syscall(SYS_getdents64, folder, entries.data(), entries.size())) > 0;) {
    for (long at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
      at += entry->d_reclen;
      const auto id = static_cast<int>(parse_number(entry->d_name).value_or(0));
      if (id == 0 || id == syscall(SYS_gettid)) continue;
      // "id (name) state ...": see proc(5).
      const std::string stat = read_file(fmt::format("/proc/self/task/{}/stat", id)).value_or("");
      const std::size_t begin = stat.find('(') + 1;
      const std::size_t end = stat.rfind(") ");
      if (end != std::string::npos && stat[end + 2] != 'Z' && stat[end + 2] != 'X') {
        threads.push_back({id, stat.substr(begin, end - begin)});
      }
    }
  }
  close(folder);
  return threads;
}

StoppedThreads::StoppedThreads(std::span<const int> ids, bool asks_leave) {
  if (ids.empty()) return;
  for (const int id : ids) threads_.push_back({id});
  stack_.resize(std::size_t{32} << 10);
  // It ends without a signal, and the program's own waits do not see it.
  child_ = plain_clone(trace, stack_.data() + stack_.size(),
                       CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED | CLONE_CHILD_CLEARTID,
                       this, nullptr, nullptr, &phase_);
  if (child_ < 0) return;
  if (asks_leave) prctl(PR_SET_PTRACER, child_);
  enter(kStopping);
  wait_while(kStopping);
}

StoppedThreads::~StoppedThreads() {
  if (child_ < 0) return;
  enter(kResuming);
  syscall(SYS_wait4, child_, nullptr, __WALL, nullptr);
}

int StoppedThreads::trace(void* self) {
  auto& all = *static_cast<StoppedThreads*>(self);
  syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
  all.wait_while(kStarting);
  for (Thread& thread : all.threads_) {
    thread.is_stopped =
        ask_ptrace(PTRACE_SEIZE, thread.id) && ask_ptrace(PTRACE_INTERRUPT, thread.id);
  }
  for (Thread& thread : all.threads_) {
    if (thread.is_stopped) finish_stopping(thread);
  }
  all.enter(kStopped);
  all.wait_while(kStopped);
  for (const Thread& thread : all.threads_) {
    if (thread.is_stopped) ask_ptrace(PTRACE_DETACH, thread.id, long{thread.signal});
  }
  return 0;
}

void StoppedThreads::enter(Phase phase) {
  for (int now = phase_; now != kEnded && !phase_.compare_exchange_weak(now, phase);) {
  }
  syscall(SYS_futex, &phase_, FUTEX_WAKE, 1);
}

void StoppedThreads::wait_while(Phase phase) {
  while (phase_ == phase) syscall(SYS_futex, &phase_, FUTEX_WAIT, phase, nullptr);
}

}  // namespace cuguard
