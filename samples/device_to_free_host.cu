// A host and a device buffer are released with the same function.

#include "sample.hpp"

int main(int argc, char** argv) {
  float* staging = nullptr;
  float* weights = nullptr;
  cudaMallocHost(&staging, 4096);
  cudaMalloc(&weights, 4096);
  cudaMemcpy(weights, staging, 4096, cudaMemcpyHostToDevice);
  cudaFreeHost(staging);
  if (is_fixed(argc, argv)) {
    cudaFree(weights);
  } else {
    cudaFreeHost(weights);  // BUG: it is device memory.
  }
}
