#pragma once

#include <csignal>
#include <initializer_list>
#include <string>

namespace cuguard {

// Such as "SIGSEGV", or "signal 40".
std::string name_of_signal(int signal);

// Keeps the program's handlers off this thread, and off a thread or child that it starts meanwhile.
class NoSignals {
 public:
  explicit NoSignals(std::initializer_list<int> except = {}) {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int signal : except) sigdelset(&blocked, signal);
    pthread_sigmask(SIG_SETMASK, &blocked, &before_);
  }
  NoSignals(const NoSignals&) = delete;
  NoSignals& operator=(const NoSignals&) = delete;
  ~NoSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace cuguard
