#include "typical_kernels.hpp"

#include <cmath>

namespace {

__device__ int position() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

}  // namespace

__global__ void add(const float* a, const float* b, float* sum, int n) {
  const int i = position();
  if (i < n) sum[i] = a[i] + b[i];
}

__global__ void smooth(const float* in, float* out, int side) {
  const int i = position();
  if (i < side || i >= side * (side - 1)) return;
  out[i] = (in[i - side] + in[i - 1] + in[i] + in[i + 1] + in[i + side]) * 0.2F;
}

__global__ void multiply(const float* a, const float* b, float* product, int side) {
  __shared__ float left[kTile][kTile];
  __shared__ float right[kTile][kTile];
  const int x = static_cast<int>(threadIdx.x);
  const int y = static_cast<int>(threadIdx.y);
  const int row = static_cast<int>(blockIdx.y) * kTile + y;
  const int column = position();
  float sum = 0;
  for (int start = 0; start < side; start += kTile) {
    left[y][x] = a[row * side + start + x];
    right[y][x] = b[(start + y) * side + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  product[row * side + column] = sum;
}

__global__ void reduce(const float* in, float* sums, int n) {
  __shared__ float partial[kThreads];
  const unsigned own = threadIdx.x;
  float sum = 0;
  for (int i = position(); i < n; i += static_cast<int>(gridDim.x * blockDim.x)) sum += in[i];
  partial[own] = sum;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (own < half) partial[own] += partial[own + half];
  }
  if (own == 0) sums[blockIdx.x] = partial[0];
}

__global__ void multiply_sparse(const int* starts, const int* columns, const float* values,
                                const float* x, float* y, int rows) {
  const int row = position();
  if (row >= rows) return;
  float sum = 0;
  for (int at = starts[row]; at < starts[row + 1]; ++at) sum += values[at] * x[columns[at]];
  y[row] = sum;
}

__global__ void exchange(float* keys, int distance, int run) {
  const int i = position();
  const int other = i ^ distance;
  if (other < i) return;
  const float low = keys[i], high = keys[other];
  if ((low > high) == ((i & run) == 0)) {
    keys[i] = high;
    keys[other] = low;
  }
}

__global__ void attend(const float* queries, const float* keys, const float* values, float* out,
                       int tokens) {
  __shared__ float key_tile[kTokensInTile][kHeadSize];
  __shared__ float value_tile[kTokensInTile][kHeadSize];
  const int head = static_cast<int>(blockIdx.y) * tokens * kHeadSize;
  const int own = head + position() * kHeadSize;
  float query[kHeadSize], mixed[kHeadSize] = {};
  for (int d = 0; d < kHeadSize; ++d) query[d] = queries[own + d];
  float highest = -1e30F, total = 0;
  for (int start = 0; start < tokens; start += kTokensInTile) {
    __syncthreads();
    for (int i = static_cast<int>(threadIdx.x); i < kTokensInTile * kHeadSize;
         i += static_cast<int>(blockDim.x)) {
      key_tile[i / kHeadSize][i % kHeadSize] = keys[head + start * kHeadSize + i];
      value_tile[i / kHeadSize][i % kHeadSize] = values[head + start * kHeadSize + i];
    }
    __syncthreads();
    for (int token = 0; token < kTokensInTile; ++token) {
      float score = 0;
      for (int d = 0; d < kHeadSize; ++d) score += query[d] * key_tile[token][d];
      const float next = fmaxf(highest, score);
      const float kept = __expf(highest - next), weight = __expf(score - next);
      for (int d = 0; d < kHeadSize; ++d) {
        mixed[d] = mixed[d] * kept + weight * value_tile[token][d];
      }
      total = total * kept + weight;
      highest = next;
    }
  }
  for (int d = 0; d < kHeadSize; ++d) out[own + d] = mixed[d] / total;
}
