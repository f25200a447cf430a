// Each step takes a scratch buffer, and only the last one is given back.

#include "sample.hpp"

int main(int argc, char** argv) {
  const size_t bytes = 1 << 20;
  float* scratch = nullptr;
  for (int step = 0; step < 100; ++step) {
    if (is_fixed(argc, argv)) cudaFree(scratch);
    cudaMalloc(&scratch, bytes);  // BUG: the previous step's buffer is lost.
    cudaMemset(scratch, 0, bytes);
  }
  cudaFree(scratch);
}
