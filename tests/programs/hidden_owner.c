/* Keeps a block in memory from a function of jemalloc's own, which --host-heap does not follow. */

#include <cuda_runtime_api.h>

__attribute__((weak)) void* mallocx(size_t size, int flags);

void** owner;

int main(void) {
  owner = mallocx(sizeof *owner, 0);
  return cudaMalloc(owner, 8) == cudaSuccess ? 0 : 1;
}
