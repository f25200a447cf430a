// The array's length is copied to the device too, and that small block is forgotten.

#include <vector>

#include "sample.hpp"

__global__ void square(float* values, const int* count) {
  if (static_cast<int>(threadIdx.x) < *count) values[threadIdx.x] *= values[threadIdx.x];
}

int main(int argc, char** argv) {
  const int count = 100;
  std::vector<float> values(count, 3);
  float* device_values = nullptr;
  int* device_count = nullptr;
  cudaMalloc(&device_values, count * sizeof(float));
  cudaMalloc(&device_count, sizeof count);  // BUG: never freed.
  cudaMemcpy(device_values, values.data(), count * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(device_count, &count, sizeof count, cudaMemcpyHostToDevice);
  square<<<1, 128>>>(device_values, device_count);
  cudaMemcpy(values.data(), device_values, count * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(device_values);
  if (is_fixed(argc, argv)) cudaFree(device_count);
}
