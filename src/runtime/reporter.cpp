#include "runtime/reporter.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "options/environment.hpp"
#include "os/process.hpp"

namespace cuguard::runtime {
namespace {

std::vector<std::string> reporter_environment() {
  Variables variables = own_variables();
  variables.erase("LD_PRELOAD");
  variables[kOptionsVariable] = environment().options_text;
  return to_assignments(variables);
}

// Returns the child's id, or zero.
pid_t spawn(const std::vector<std::string>& arguments, int output) {
  std::vector<std::string> words{environment().installation.launcher(), "internal"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  const std::string& folder = environment().start_folder;

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  if (access(folder.c_str(), X_OK) == 0) {
    posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  }
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0].c_str(), &actions, nullptr, to_argv(words).data(),
                                to_argv(reporter_environment()).data());
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? child : 0;
}

std::string read_until_closed(int descriptor) {
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t got = 0;
       (got = TEMP_FAILURE_RETRY(read(descriptor, buffer.data(), buffer.size()))) > 0;) {
    text.append(buffer.data(), got);
  }
  return text;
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

}  // namespace

std::optional<std::string> ask_reporter(const std::vector<std::string>& arguments) {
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

void start_guardian(const std::string& ledger) {
  if (!ledger.empty()) ask_reporter({"guard", ledger});
}

}  // namespace cuguard::runtime
