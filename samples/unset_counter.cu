// Matches are counted in memory that is taken to start at zero. Run it with --uninitialized.

#include "sample.hpp"

__global__ void count_even(int limit, int* count) {
  const int number = static_cast<int>(threadIdx.x);
  if (number < limit && number % 2 == 0) atomicAdd(count, 1);
}

int main(int argc, char** argv) {
  int* count = nullptr;
  cudaMalloc(&count, sizeof(int));
  if (is_fixed(argc, argv)) cudaMemset(count, 0, sizeof(int));
  count_even<<<1, 128>>>(100, count);  // BUG: cudaMalloc does not clear memory.
  cudaFree(count);
}
