#include "os/signals.hpp"

#include <array>

namespace cuguard {

// glibc has sigabbrev_np only from 2.32 on.
std::string name_of_signal(int signal) {
  static constexpr std::array kNames{
      "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
      "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
      "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};
  static_assert(kNames.size() == SIGSYS);
  if (signal < SIGHUP || signal > SIGSYS) return "signal " + std::to_string(signal);
  return std::string("SIG") + kNames[signal - SIGHUP];
}

}  // namespace cuguard
