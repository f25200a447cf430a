#include "cli/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "os/process.hpp"
#include "text/strings.hpp"

namespace cuguard::cli {
namespace {

// Job control is left alone: it stops and continues the whole group.
sigset_t signals_to_pass_on() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) sigdelset(&signals, own);
  return signals;
}

// How the launcher's signals were when it started. They stay blocked from then on, so that a
// second Ctrl-C does not cost the report.
struct OriginalSignals {
  OriginalSignals() {
    const sigset_t blocked = signals_to_pass_on();
    pthread_sigmask(SIG_BLOCK, &blocked, &mask);
    on_child = std::signal(SIGCHLD, SIG_DFL);
  }
  sigset_t mask{};
  sighandler_t on_child;
};

[[noreturn]] void become(const Words& command, const Variables& variables,
                         const OriginalSignals& signals, bool is_unattended, int error_pipe) {
  // SIGKILL cannot be passed on.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (const int nothing = is_unattended ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
      nothing >= 0) {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
  }
  std::signal(SIGCHLD, signals.on_child);
  pthread_sigmask(SIG_SETMASK, &signals.mask, nullptr);
  execvpe(command[0].c_str(), to_argv(command).data(), to_argv(to_assignments(variables)).data());
  const int error = errno;
  _exit(write(error_pipe, &error, sizeof error) > 0 ? 127 : 126);
}

Ending wait_for(pid_t child, std::optional<std::chrono::seconds> time_limit) {
  const sigset_t signals = signals_to_pass_on();
  const timespec limit{time_limit ? time_limit->count() : 0, 0};
  Ending ending{child};
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigtimedwait(&signals, &info, time_limit ? &limit : nullptr);
    if (signal < 0 && errno == EAGAIN) kill(child, SIGKILL);
    // What the terminal sends has reached the program too.
    const bool is_ours_alone =
        info.si_code != SI_KERNEL || (signal == SIGHUP && getsid(0) == getpid());
    if (signal > 0 && signal != SIGCHLD && is_ours_alone && info.si_pid != child) {
      kill(child, signal);
    }
    ending.was_told_to_stop |= asks_to_stop(signal);
  }
  ending.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  ending.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return ending;
}

}  // namespace

StartError::StartError(const std::string& program, int number)
    : Error("cannot run {}: {}{}", program, describe_errno(number),
            number == ENOENT && !contains(program, "/") && access(program.c_str(), X_OK) == 0
                ? "; did you mean ./" + program + "?"
                : ""),
      status(number == ENOENT ? 127 : 126) {}

Ending run_child(const Words& command, const Variables& variables,
                 std::optional<std::chrono::seconds> time_limit) {
  static const OriginalSignals kSignals;
  std::array<int, 2> error_pipe{};
  if (pipe2(error_pipe.data(), O_CLOEXEC) != 0) throw StartError(command[0], errno);
  const pid_t child = fork();
  if (child == 0) become(command, variables, kSignals, time_limit.has_value(), error_pipe[1]);
  int error = child < 0 ? errno : 0;
  close(error_pipe[1]);
  const bool has_failed = child < 0 || read(error_pipe[0], &error, sizeof error) > 0;
  close(error_pipe[0]);
  const Ending ending = child > 0 ? wait_for(child, time_limit) : Ending{};
  if (has_failed) throw StartError(command[0], error);
  return ending;
}

bool pause_for(std::chrono::milliseconds time) {
  const sigset_t signals = signals_to_pass_on();
  const timespec limit{time.count() / 1000, time.count() % 1000 * 1'000'000};
  return !asks_to_stop(sigtimedwait(&signals, nullptr, &limit));
}

bool stay_behind() {
  if (fork() != 0) return false;
  setsid();
  dup2(open("/dev/null", O_RDWR), STDIN_FILENO);
  using Entries = std::filesystem::directory_iterator;
  for (const auto& entry : std::vector(Entries("/proc/self/fd"), Entries())) {
    const int descriptor = std::stoi(entry.path().filename());
    if (descriptor > STDERR_FILENO) close(descriptor);
  }
  return true;
}

void die_of(int signal) {
  // The program has left its core dump, if any.
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);
}

}  // namespace cuguard::cli
