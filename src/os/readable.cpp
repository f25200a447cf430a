#include "os/readable.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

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

bool try_to_clear(std::uint64_t* word) {
  if (syscall(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, word, sizeof *word) != 0) return false;
  *word = 0;
  return true;
}

bool is_on_own_stack(std::uint64_t address) {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return false;
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return address - reinterpret_cast<std::uintptr_t>(lowest) < size;
}

}  // namespace cuguard
