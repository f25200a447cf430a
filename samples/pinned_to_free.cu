// A staging buffer was changed from malloc to cudaHostAlloc, and its free() was not.

#include <cstdlib>

#include "sample.hpp"

int main(int argc, char** argv) {
  float* staging = nullptr;
  if (cudaHostAlloc(&staging, 1024 * sizeof(float), cudaHostAllocDefault) != cudaSuccess) return 1;
  std::fill_n(staging, 1024, 1.0F);
  if (is_fixed(argc, argv)) {
    cudaFreeHost(staging);
  } else {
    std::free(staging);  // BUG: it is not the heap's.
  }
}
