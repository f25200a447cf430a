// A sliding window is shifted in place.

#include "sample.hpp"

int main(int argc, char** argv) {
  const size_t kept = 255 * sizeof(float);
  float* window = nullptr;
  float* shifted = nullptr;
  cudaMalloc(&window, 256 * sizeof(float));
  cudaMalloc(&shifted, 256 * sizeof(float));
  float* target = is_fixed(argc, argv) ? shifted : window;
  cudaMemcpy(target, window + 1, kept, cudaMemcpyDeviceToDevice);  // BUG: it is no memmove.
  cudaFree(shifted);
  cudaFree(window);
}
