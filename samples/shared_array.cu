// A sum in shared memory is launched with more threads than its array has room for.

#include "sample.hpp"

constexpr int kThreads = 128;

__global__ void block_sum(const float* values, float* sum) {
  __shared__ float partial[kThreads];
  partial[threadIdx.x] = values[threadIdx.x];
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) *sum = partial[0];
}

int main(int argc, char** argv) {
  float* values = nullptr;
  cudaMalloc(&values, 257 * sizeof(float));
  cudaMemset(values, 0, 257 * sizeof(float));
  // BUG: the array has 128 elements.
  block_sum<<<1, is_fixed(argc, argv) ? kThreads : 256>>>(values, values + 256);
  cudaFree(values);
}
