#include "runtime/reporter.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include <fmt/format.h>
#include <sys/prctl.h>
#include "options/environment.hpp"
#include "os/console.hpp"
#include "os/local_socket.hpp"
#include "os/process.hpp"
#include "os/signals.hpp"
#include "text/hash.hpp"

namespace cuguard::runtime {
namespace {

std::vector<std::string> reporter_environment() {
  Variables variables = own_variables();
  variables.erase("LD_PRELOAD");
  variables[kOptionsVariable] = environment().options_text;
  return to_assignments(variables);
}

// Between vfork and exec. Its signals stay blocked, since it has the program's handlers.
[[noreturn]] void become_reporter(char* const* words, char* const* variables, const char* folder,
                                  int output, int errors) {
  // Either may have the other's number.
  output = fcntl(output, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  errors = fcntl(errors, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  dup2(output, STDOUT_FILENO);
  if (dup2(errors, STDERR_FILENO) < 0) close(STDERR_FILENO);
  // The folder may have been deleted.
  std::ignore = chdir(folder);
  execve(words[0], words, variables);
  _exit(EXIT_FAILURE);
}

// Returns the child's id, or zero. posix_spawn would use the program's heap, which after a crash
// may be locked.
pid_t spawn(const std::vector<std::string>& arguments, int output) {
  std::vector<std::string> words{environment().installation.launcher(), "internal"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  if (access(words[0].c_str(), X_OK) != 0) return 0;
  const std::vector<std::string> variables = reporter_environment();
  const std::vector<char*> argv = to_argv(words);
  const std::vector<char*> envp = to_argv(variables);
  const char* const folder = environment().start_folder.c_str();
  const Console console;
  const NoSignals no_signals;
  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): see above.
  const pid_t child = vfork();
  if (child == 0) become_reporter(argv.data(), envp.data(), folder, output, console.descriptor());
  // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
  return std::max(child, 0);
}

// Keeps the program's SIGCHLD handler from hearing of our child.
class QuietChildSignal {
 public:
  QuietChildSignal() {
    sigemptyset(&child_);
    sigaddset(&child_, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &child_, &before_);
  }
  QuietChildSignal(const QuietChildSignal&) = delete;
  QuietChildSignal& operator=(const QuietChildSignal&) = delete;
  ~QuietChildSignal() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  void swallow() const {
    // Signals of one kind merge: leave it pending if a child of the program's has ended too.
    siginfo_t other{};
    if (waitid(P_ALL, 0, &other, WEXITED | WNOHANG | WNOWAIT) == 0 && other.si_pid != 0) return;
    const timespec at_once{};
    sigtimedwait(&child_, nullptr, &at_once);
  }

 private:
  sigset_t child_{};
  sigset_t before_{};
};

// For a request that leaves a process behind. A program that adopts orphans would wait for that.
std::optional<std::string> ask_and_disown(const std::vector<std::string>& arguments) {
  int adopts = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &adopts);
  if (adopts != 0) prctl(PR_SET_CHILD_SUBREAPER, 0);
  std::optional<std::string> answer = ask_reporter(arguments);
  if (adopts != 0) prctl(PR_SET_CHILD_SUBREAPER, 1);
  return answer;
}

}  // namespace

std::optional<std::string> ask_reporter(const std::vector<std::string>& arguments) {
  const NoCancellation no_cancellation;
  // The answer comes through a pipe, since the program may reap or ignore our child's status.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  const QuietChildSignal quiet;
  const pid_t child = spawn(arguments, ends[1]);
  close(ends[1]);
  std::optional<std::string> answer;
  if (child != 0) {
    answer = read_until_closed(ends[0]);
    TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
    quiet.swallow();
  }
  close(ends[0]);
  return answer;
}

std::optional<std::string> ask_explainer(const std::string& ledger, FindingId first) {
  constexpr std::string_view kEnd = "end";
  const std::string name = fmt::format("cuguard-{:x}", hash_text(ledger));
  std::optional<std::string> answer = ask_at(name, std::to_string(first));
  if (!answer || !answer->ends_with(kEnd)) {
    // The first process of a container adopts every orphan.
    answer = ask_and_disown({"explain", ledger, std::to_string(first), getpid() != 1 ? name : ""});
  }
  if (!answer || !answer->ends_with(kEnd)) return std::nullopt;
  return answer->substr(0, answer->size() - kEnd.size());
}

void start_guardian(const std::string& ledger) {
  // The end of a container's first process is the end of all.
  if (!ledger.empty() && getpid() != 1) ask_and_disown({"guard", ledger});
}

}  // namespace cuguard::runtime
