// cuguard's own heap. The program may have its own malloc, and may be inside it.
#pragma once

#include <cstddef>

namespace cuguard::arena {

// These are malloc, realloc and free: thread-safe, and usable before any constructor has run.
void* allocate(std::size_t size, std::size_t alignment = alignof(std::max_align_t));
void* resize(void* memory, std::size_t size);
void release(void* memory);

void before_fork();
void after_fork();

}  // namespace cuguard::arena
