// A size is computed in an int, goes negative, and becomes enormous.

#include "sample.hpp"

int main(int argc, char** argv) {
  float* weights = nullptr;
  float* activations = nullptr;
  cudaMalloc(&weights, 64 << 20);
  const int padding = is_fixed(argc, argv) ? 0 : -8192;
  const size_t bytes = static_cast<size_t>(4096 + padding) % (size_t{1} << 46);
  cudaMalloc(&activations, bytes);  // BUG: it fails, and nothing checks.
  cudaFree(activations);
  cudaFree(weights);
}
