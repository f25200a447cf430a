// Puts all of the library's own memory in the arena. The linker sends every call of these
// functions from inside the library here, those of its hidden C++ library too: see CMakeLists.txt.

#include <cerrno>
#include <cstddef>
#include <cstring>

#include "os/arena.hpp"

namespace arena = cuguard::arena;

extern "C" {

void* __wrap_malloc(std::size_t size) { return arena::allocate(size); }
void* __wrap_calloc(std::size_t count, std::size_t size) {
  void* memory = __builtin_mul_overflow(count, size, &size) ? nullptr : __wrap_malloc(size);
  return memory != nullptr ? std::memset(memory, 0, size) : nullptr;
}
void* __wrap_realloc(void* memory, std::size_t size) { return arena::resize(memory, size); }
void __wrap_free(void* memory) { arena::release(memory); }

void* __wrap_aligned_alloc(std::size_t alignment, std::size_t size) {
  return arena::allocate(size, alignment);
}

// A C++ library that was built for an old glibc uses this in its place.
int __wrap_posix_memalign(void** result, std::size_t alignment, std::size_t size) {
  *result = arena::allocate(size, alignment);
  return *result != nullptr ? 0 : ENOMEM;
}

// operator delete, whose own names are taken by the hooks on the program's.
void __wrap__ZdlPv(void* memory) { arena::release(memory); }
void __wrap__ZdaPv(void* memory) { arena::release(memory); }
void __wrap__ZdlPvm(void* memory) { arena::release(memory); }
void __wrap__ZdaPvm(void* memory) { arena::release(memory); }
}
