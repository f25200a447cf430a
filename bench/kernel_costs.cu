// Times kernels that differ in what their checks cost: from one that waits for memory anyway, to
// one that does little but read shared arrays.

#include "timing.hpp"

namespace {

constexpr int kSide = 4096;
constexpr int kElements = kSide * kSide;
constexpr int kThreads = 256;
constexpr int kTile = 16;

__device__ int position() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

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

void launch_add(const float* a, const float* b, float* out) {
  add<<<kElements / kThreads, kThreads>>>(a, b, out, kElements);
}

void launch_smooth(const float* a, const float* /*b*/, float* out) {
  smooth<<<kElements / kThreads, kThreads>>>(a, out, kSide);
}

void launch_multiply(const float* a, const float* b, float* out) {
  constexpr int kRows = 1024;
  multiply<<<dim3(kRows / kTile, kRows / kTile), dim3(kTile, kTile)>>>(a, b, out, kRows);
}

}  // namespace

int main() {
  constexpr std::size_t kBytes = 3 * sizeof(float) * kElements;
  float* data = nullptr;
  if (cudaMalloc(&data, kBytes) != cudaSuccess) return 1;
  cudaMemset(data, 1, kBytes);
  const auto timed = [data](int count, auto launch) {
    return [=] {
      return time_each(count,
                       [=] { launch(data, data + kElements, data + kElements + kElements); });
    };
  };
  const int status = serve({{"vector-add", timed(20, launch_add)},
                            {"stencil", timed(20, launch_smooth)},
                            {"matrix-product", timed(5, launch_multiply)}});
  cudaFree(data);
  return status;
}
