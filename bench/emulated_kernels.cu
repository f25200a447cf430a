// The kernels of emulator_speed.cpp.

#include <cstddef>

extern "C" __global__ void add_vectors(const float* a, const float* b, float* sum, int count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) sum[i] = a[i] + b[i];
}

extern "C" __global__ void multiply_matrices(const float* a, const float* b, float* product,
                                             int side) {
  constexpr int kTile = 16;
  __shared__ float left[kTile][kTile];
  __shared__ float right[kTile][kTile];
  const unsigned row = blockIdx.y * kTile + threadIdx.y;
  const unsigned column = blockIdx.x * kTile + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < side; start += kTile) {
    left[threadIdx.y][threadIdx.x] = a[row * side + start + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * side + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  product[row * side + column] = sum;
}
