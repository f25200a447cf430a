// A buffer is freed on the stream that it was allocated on, while another still uses it.

#include "sample.hpp"

__global__ void clear(float* values) { values[threadIdx.x] = 0; }

int main(int argc, char** argv) {
  cudaStream_t owner = nullptr, worker = nullptr;
  float* scratch = nullptr;
  cudaStreamCreate(&owner);
  cudaStreamCreate(&worker);
  cudaMallocAsync(&scratch, 256 * sizeof(float), owner);
  cudaStreamSynchronize(owner);

  clear<<<1, 256, 0, worker>>>(scratch);
  if (is_fixed(argc, argv)) {
    cudaFreeAsync(scratch, worker);
  } else {
    cudaFreeAsync(scratch, owner);  // BUG: this stream does not wait for the kernel.
  }

  cudaDeviceSynchronize();
  cudaStreamDestroy(worker);
  cudaStreamDestroy(owner);
}
