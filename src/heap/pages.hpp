// The tables' memory, which can come from no malloc.
#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

namespace cuguard::heap {

// A T of all zeros that is mapped at its first use, and never released.
template <class T>
class Pages {
 public:
  // Null until it has been made.
  [[nodiscard]] T* get() const { return value_.load(std::memory_order_acquire); }

  // Null if there is no memory.
  T* make() {
    T* value = get();
    return value != nullptr ? value : map();
  }

 private:
  // Not with mmap, which is one of the hooks.
  [[gnu::cold, gnu::noinline]] T* map() {
    const int saved_errno = errno;
    const long pages = syscall(SYS_mmap, nullptr, sizeof(T), PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages != -1) syscall(SYS_madvise, pages, sizeof(T), MADV_NOHUGEPAGE);
    T* none = nullptr;
    if (pages != -1 && !value_.compare_exchange_strong(none, reinterpret_cast<T*>(pages))) {
      syscall(SYS_munmap, pages, sizeof(T));
    }
    errno = saved_errno;
    return get();
  }

  std::atomic<T*> value_ = nullptr;
};

}  // namespace cuguard::heap
