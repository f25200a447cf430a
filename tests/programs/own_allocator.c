/* An allocator that is linked into the program, and aborts on memory that is not its own. As a
 * program, it loads a C++ plugin, although it has no C++ library itself. */

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { kHeapBytes = 1 << 28, kLargestAlignment = 4096 };

static _Alignas(kLargestAlignment) char heap[kHeapBytes];
static atomic_size_t used;

/* Nothing is ever reused, so all memory is zero and may be copied past its end. */
void* aligned_alloc(size_t alignment, size_t size) {
  const size_t start = atomic_fetch_add(&used, size + alignment);
  return start + size + alignment < kHeapBytes / 2 ? heap + start + alignment - start % alignment
                                                   : NULL;
}

void* malloc(size_t size) { return aligned_alloc(16, size); }
void* calloc(size_t count, size_t size) { return aligned_alloc(16, count * size); }

void free(void* memory) {
  if (memory != NULL && (uintptr_t)memory - (uintptr_t)heap >= kHeapBytes) abort();
}

void* realloc(void* memory, size_t size) {
  free(memory);
  void* moved = aligned_alloc(16, size);
  return memory != NULL && moved != NULL ? memmove(moved, memory, size) : moved;
}

int main(int count, char** arguments) {
  void* plugin = count == 2 ? dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL) : NULL;
  if (plugin == NULL) return 1;
  ((void (*)(void))dlsym(plugin, "work_in_plugin"))();
  ((void (*)(void))dlsym(plugin, "leak_in_plugin"))();
  return 0;
}
