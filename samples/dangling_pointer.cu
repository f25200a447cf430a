// A buffer is reallocated while a view still points into the old one.

#include "sample.hpp"

__global__ void clear(float* values) { values[threadIdx.x] = 0; }

int main(int argc, char** argv) {
  float* buffer = nullptr;
  cudaMalloc(&buffer, 256 * sizeof(float));
  float* view = buffer + 128;

  cudaFree(buffer);
  cudaMalloc(&buffer, 512 * sizeof(float));
  if (is_fixed(argc, argv)) view = buffer + 128;

  clear<<<1, 128>>>(view);  // BUG: it points into the old buffer.
  cudaFree(buffer);
}
