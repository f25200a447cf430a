// What the hooks of libcuguard_heap.so share. The library is preloaded only for --host-heap, so
// that no other run pays for it. It uses no C++ library and no malloc.
#pragma once

#include <malloc.h>

#include "heap/heap.hpp"
#include "intercept/next.hpp"

namespace cuguard::preload {

inline constinit heap::Heap host_heap;

// For HostHeap::hold_frees: the id of the process in which they are held, which a fork changes.
inline constinit std::atomic<int> frees_held_in = 0;
inline constinit thread_local std::atomic<bool> is_moving_block = false;

// Its release is noted already: an allocator's operator delete may call free.
inline constinit thread_local const void* being_deleted = nullptr;

inline void wait_until_frees_may_go() {
  while (frees_held_in != 0 && frees_held_in == getpid()) {
    const timespec pause{0, 100'000};
    // Not nanosleep, at which a thread can be cancelled.
    syscall(SYS_nanosleep, &pause, nullptr);
  }
}

// The program's allocator. A function that it lacks is the C library's.
struct Allocator {
  void* (*malloc)(std::size_t);
  void* (*calloc)(std::size_t, std::size_t);
  void* (*realloc)(void*, std::size_t);
  void (*free)(void*);
  void* (*memalign)(std::size_t, std::size_t);
  void* (*aligned_alloc)(std::size_t, std::size_t);
  int (*posix_memalign)(void**, std::size_t, std::size_t);
  void* (*valloc)(std::size_t);
  void* (*pvalloc)(std::size_t);
  std::size_t (*malloc_usable_size)(void*);

  std::uintptr_t first_break = 0;  // Where the heap of sbrk starts.

  // LeakSanitizer excuses a block by its caller being the loader. With that allocator this is the
  // loader's code, whose calls are passed on by a jump.
  std::uintptr_t excused_code = 0;
  std::size_t excused_size = 0;

  [[nodiscard]] bool must_see(arch::ReturnSlot caller) const {
    return *caller - excused_code < excused_size;
  }
};

inline constinit std::atomic<const Allocator*> found_allocator = nullptr;

// While the look-up itself, which may allocate, is under way, its functions fail.
[[gnu::cold]] const Allocator& find_allocator();

inline const Allocator& allocator() {
  const Allocator* found = found_allocator.load(std::memory_order_acquire);
  return found != nullptr ? *found : find_allocator();
}

// Whether both are in one binary.
bool are_neighbours(const void* first, const void* second);

}  // namespace cuguard::preload
