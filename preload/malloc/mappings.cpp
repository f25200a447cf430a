// Anonymous mappings, in which interpreters and arenas keep their objects.

#include <cstdarg>

#include "malloc/state.hpp"

namespace cuguard::preload {
namespace {

constinit next::Next<void*(void*, std::size_t, int, int, int, off_t)> next_mmap("mmap");
constinit next::Next<void*(void*, std::size_t, std::size_t, int, ...)> next_mremap("mremap");

// The caller may be an allocator that holds its locks, so its stack is not unwound.
void note_mapping(void* pages, std::size_t size, const void* caller) {
  host_heap.mapped(reinterpret_cast<std::uintptr_t>(pages), size,
                   host_heap.stacks.capture_caller(reinterpret_cast<std::uintptr_t>(caller)));
}

void* map(void* address, std::size_t size, int protection, int flags, int file, off_t offset,
          const void* caller) {
  auto* const function = next_mmap.get();
  void* pages = function != nullptr
                    ? function(address, size, protection, flags, file, offset)
                    : reinterpret_cast<void*>(
                          syscall(SYS_mmap, address, size, protection, flags, file, offset));
  if (pages == MAP_FAILED) return pages;
  // A device's or a file's pages are not for reading by the way.
  if ((flags & MAP_ANONYMOUS) != 0) {
    note_mapping(pages, size, caller);
  } else {
    host_heap.unmapped(reinterpret_cast<std::uintptr_t>(pages), size);
  }
  return pages;
}

}  // namespace

CUGUARD_PUBLIC void* mmap(void* address, std::size_t size, int protection, int flags, int file,
                          off_t offset) noexcept {
  return map(address, size, protection, flags, file, offset, __builtin_return_address(0));
}

CUGUARD_PUBLIC void* mmap64(void* address, std::size_t size, int protection, int flags, int file,
                            off_t offset) noexcept {
  return map(address, size, protection, flags, file, offset, __builtin_return_address(0));
}

CUGUARD_PUBLIC int munmap(void* address, std::size_t size) noexcept {
  host_heap.unmapped(reinterpret_cast<std::uintptr_t>(address), size);
  auto* const function = next::munmap.get();
  return function != nullptr ? function(address, size)
                             : static_cast<int>(syscall(SYS_munmap, address, size));
}

CUGUARD_PUBLIC void* mremap(void* address, std::size_t old_size, std::size_t size, int flags,
                            ...) noexcept {
  va_list rest;
  va_start(rest, flags);
  void* const wish = (flags & MREMAP_FIXED) != 0 ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  const bool is_known = host_heap.mappings.find(start).has_value();
  host_heap.unmapped(start, old_size);
  void* const pages = next_mremap.get()(address, old_size, size, flags, wish);
  const bool is_moved = pages != MAP_FAILED;
  if (is_known) {
    note_mapping(is_moved ? pages : address, is_moved ? size : old_size,
                 __builtin_return_address(0));
  }
  return pages;
}

}  // namespace cuguard::preload
