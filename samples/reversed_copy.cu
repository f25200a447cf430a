// The copy of the result was pasted from the copy of the input.

#include <vector>

#include "sample.hpp"

int main(int argc, char** argv) {
  std::vector<float> host(256, 1);
  float* device = nullptr;
  cudaMalloc(&device, 256 * sizeof(float));
  cudaMemcpy(device, host.data(), 256 * sizeof(float), cudaMemcpyHostToDevice);
  const cudaMemcpyKind back =
      is_fixed(argc, argv) ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice;
  cudaMemcpy(host.data(), device, 256 * sizeof(float), back);  // BUG: the wrong direction.
  cudaFree(device);
}
