// The grid is rounded up to whole blocks, and the kernel does not check its index.

#include "sample.hpp"

__global__ void number(int* values, int count, bool checks_index) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (!checks_index || i < count) values[i] = i;
}

int main(int argc, char** argv) {
  const int count = 1000;
  int* values = nullptr;
  cudaMalloc(&values, count * sizeof(int));
  // BUG: 24 threads write past its end.
  number<<<(count + 255) / 256, 256>>>(values, count, is_fixed(argc, argv));
  cudaFree(values);
}
