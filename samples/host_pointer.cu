// A kernel is given the host's copy of its data.

#include <vector>

#include "sample.hpp"

__global__ void scale(float* values, float factor) { values[threadIdx.x] *= factor; }

int main(int argc, char** argv) {
  std::vector<float> values(256, 1);
  float* device_values = nullptr;
  cudaMalloc(&device_values, 256 * sizeof(float));
  cudaMemcpy(device_values, values.data(), 256 * sizeof(float), cudaMemcpyHostToDevice);
  float* argument = is_fixed(argc, argv) ? device_values : values.data();
  scale<<<1, 256>>>(argument, 2);  // BUG: the GPU cannot reach a std::vector.
  cudaDeviceSynchronize();
  cudaFree(device_values);
}
