#include "os/readable.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace cuguard {

bool is_readable(std::uint64_t address) {
  // The kernel reads the mask before it rejects the bad operation, so the error tells which failed.
  constexpr int kNoOperation = -1;
  constexpr std::uint64_t kMaskBytes = 8;
  const std::uint64_t aligned = address / kMaskBytes * kMaskBytes;
  return aligned != 0 &&
         syscall(SYS_rt_sigprocmask, kNoOperation, aligned, nullptr, kMaskBytes) != 0 &&
         errno == EINVAL;
}

}  // namespace cuguard
