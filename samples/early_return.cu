// An error path returns without freeing what came before. With --small nothing fails by itself,
// and `cuguard --fail-allocation each` still finds the leak.

#include "sample.hpp"

bool process(size_t output_bytes, bool fixed) {
  float* input = nullptr;
  float* output = nullptr;
  if (cudaMalloc(&input, 4096) != cudaSuccess) return false;  // BUG: lost by the return below.
  if (output_bytes > size_t{1} << 40 || cudaMalloc(&output, output_bytes) != cudaSuccess) {
    if (fixed) cudaFree(input);
    return false;
  }
  cudaMemset(output, 0, output_bytes);
  cudaFree(output);
  cudaFree(input);
  return true;
}

int main(int argc, char** argv) {
  process(has_flag(argc, argv, "--small") ? 4096 : size_t{1} << 46, is_fixed(argc, argv));
}
