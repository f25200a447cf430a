// Each request makes a stream, and none is destroyed.

#include "sample.hpp"

void serve(float* buffer, bool fixed) {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);  // BUG: never destroyed.
  cudaMemsetAsync(buffer, 0, 4096, stream);
  cudaStreamSynchronize(stream);
  if (fixed) cudaStreamDestroy(stream);
}

int main(int argc, char** argv) {
  float* buffer = nullptr;
  cudaMalloc(&buffer, 4096);
  for (int request = 0; request < 10; ++request) serve(buffer, is_fixed(argc, argv));
  cudaFree(buffer);
}
