// A mapping that was pinned for fast copies is unmapped first.

#include <sys/mman.h>

#include "sample.hpp"

int main(int argc, char** argv) {
  const size_t bytes = 1 << 20;
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cudaHostRegister(data, bytes, cudaHostRegisterDefault);
  if (is_fixed(argc, argv)) cudaHostUnregister(data);
  munmap(data, bytes);  // BUG: it is still registered.
}
