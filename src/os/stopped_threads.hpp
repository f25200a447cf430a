// Holds other threads of this process still, without a signal that the program could see or block.
#pragma once

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "arch/threads.hpp"

namespace cuguard {

struct ThreadName {
  int id;
  std::string name;
};

// Those that are alive, but for the calling one.
std::vector<ThreadName> other_threads();

// No thread can trace one of its own process, so a child that shares our memory does it. The caller
// must have all signals blocked.
class StoppedThreads {
 public:
  struct Thread {
    int id = 0;
    bool is_stopped = false;
    int signal = 0;  // That it was about to get.
    arch::Registers registers{};
  };

  // `asks_leave` names the child as our tracer, which Yama needs, in place of any that the program
  // has named.
  StoppedThreads(std::span<const int> ids, bool asks_leave);
  StoppedThreads(const StoppedThreads&) = delete;
  StoppedThreads& operator=(const StoppedThreads&) = delete;
  ~StoppedThreads();

  // One is not stopped if it has ended, if it has a debugger, or if ptrace is forbidden.
  [[nodiscard]] std::span<const Thread> threads() const { return threads_; }

 private:
  enum Phase : int { kEnded, kStarting, kStopping, kStopped, kResuming };

  static int trace(void* self);
  void enter(Phase phase);
  void wait_while(Phase phase);

  std::vector<Thread> threads_;
  std::vector<char> stack_;
  std::atomic<int> phase_ = kStarting;  // The kernel makes it zero when the child ends.
  int child_ = -1;
};

}  // namespace cuguard
