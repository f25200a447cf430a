#include "os/ticker.hpp"

#include <system_error>
#include <thread>

#include "os/signals.hpp"

namespace cuguard {

bool repeat_for_ever(std::chrono::milliseconds period, std::function<void()> work) {
  const NoSignals no_signals({SIGTRAP});  // That is for --halt-on-error.
  try {
    std::thread([period, work = std::move(work)] {
      pthread_setname_np(pthread_self(), "cuguard");
      while (true) {
        std::this_thread::sleep_for(period);
        work();
      }
    }).detach();
  } catch (const std::system_error&) {
    return false;
  }
  return true;
}

}  // namespace cuguard
