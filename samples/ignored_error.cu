// A launch has too many threads in a block, and its failure goes unnoticed.

#include "sample.hpp"

__global__ void clear(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] = 0; }

int main(int argc, char** argv) {
  float* values = nullptr;
  cudaMalloc(&values, 2048 * sizeof(float));
  const int threads = is_fixed(argc, argv) ? 256 : 2048;
  clear<<<2048 / threads, threads>>>(values);  // BUG: a block has at most 1024.
  cudaFree(values);
}
