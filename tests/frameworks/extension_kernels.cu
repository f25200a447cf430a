// The kernels of the PyTorch extension that tensor_bugs.py builds.

#include <cuda_runtime.h>

__global__ void fill(float* out, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) out[i] = 1;  // => fill
}

void launch_fill(float* out, int count, cudaStream_t stream) {
  fill<<<(count + 255) / 256, 256, 0, stream>>>(out, count);
}
