// A result is printed straight from device memory.

#include <cstdio>

#include "sample.hpp"

int main(int argc, char** argv) {
  float* loss = nullptr;
  if (cudaMalloc(&loss, sizeof(float)) != cudaSuccess) return 1;
  cudaMemset(loss, 0, sizeof(float));
  float copy = 0;
  cudaMemcpy(&copy, loss, sizeof copy, cudaMemcpyDeviceToHost);
  std::printf("loss %f\n", is_fixed(argc, argv) ? copy : *loss);  // BUG: the CPU cannot read it.
  cudaFree(loss);
}
