// The copies are on a non-blocking stream, and the kernel between them was not given it.

#include <vector>

#include "sample.hpp"

__global__ void halve(float* values) { values[threadIdx.x] /= 2; }

int main(int argc, char** argv) {
  std::vector<float> host(256, 1);
  const std::size_t bytes = host.size() * sizeof(float);
  float* values = nullptr;
  cudaStream_t stream = nullptr;
  cudaMalloc(&values, bytes);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);

  cudaMemcpyAsync(values, host.data(), bytes, cudaMemcpyHostToDevice, stream);
  if (is_fixed(argc, argv)) {
    halve<<<1, 256, 0, stream>>>(values);
  } else {
    halve<<<1, 256>>>(values);  // BUG: this is the default stream.
  }
  cudaMemcpyAsync(host.data(), values, bytes, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);

  cudaStreamDestroy(stream);
  cudaFree(values);
}
