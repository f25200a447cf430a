#include "os/ticker.hpp"

#include <csignal>
#include <system_error>
#include <thread>

namespace cuguard {

bool repeat_for_ever(std::chrono::milliseconds period, std::function<void()> work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigdelset(&all, SIGTRAP);  // For --halt-on-error.
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool has_started = true;
  try {
    std::thread([period, work = std::move(work)] {
      pthread_setname_np(pthread_self(), "cuguard");
      while (true) {
        std::this_thread::sleep_for(period);
        work();
      }
    }).detach();
  } catch (const std::system_error&) {
    has_started = false;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return has_started;
}

}  // namespace cuguard
