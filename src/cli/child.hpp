// Runs the checked program as if the launcher were not there.
#pragma once

#include <chrono>
#include <csignal>
#include <optional>

#include "cli/commands.hpp"
#include "os/process.hpp"
#include "text/error.hpp"

namespace cuguard::cli {

// The program could not be started. The status is the one that a shell gives.
class StartError : public Error {
 public:
  StartError(const std::string& program, int number);
  int status;
};

constexpr bool asks_to_stop(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

struct Ending {
  int pid = 0;
  int status = 0;
  int signal = 0;                 // Zero if it exited.
  bool was_told_to_stop = false;  // The launcher got a signal that asks for that.
};

// Signals sent to the launcher are passed on. With a time limit the program runs unattended:
// without input or output, and it is killed when the time is up. Throws StartError.
Ending run_child(const Words& command, const Variables& variables,
                 std::optional<std::chrono::seconds> time_limit = std::nullopt);

// Sleeps, and returns false if the launcher is told to stop meanwhile. For after run_child.
bool pause_for(std::chrono::milliseconds time);

// Forks, and returns true in the child: a process of its own session, with nothing open but its
// stdout and stderr, and /dev/null for its stdin.
bool stay_behind();

// Ends the launcher as the signal ended the program, so that its parent sees the same.
[[noreturn]] void die_of(int signal);

}  // namespace cuguard::cli
