// Uploads have a stream of their own, and the kernel that needs one does not wait for it.

#include "sample.hpp"

constexpr int kCount = 256;

__global__ void square(const float* in, float* out) {
  out[threadIdx.x] = in[threadIdx.x] * in[threadIdx.x];
}

int main(int argc, char** argv) {
  float *batch = nullptr, *input = nullptr, *output = nullptr;
  cudaStream_t uploads = nullptr, compute = nullptr;
  cudaEvent_t uploaded = nullptr;
  cudaMallocHost(&batch, kCount * sizeof(float));
  cudaMalloc(&input, kCount * sizeof(float));
  cudaMalloc(&output, kCount * sizeof(float));
  cudaStreamCreate(&uploads);
  cudaStreamCreate(&compute);
  cudaEventCreate(&uploaded);
  std::fill_n(batch, kCount, 3.0F);

  cudaMemcpyAsync(input, batch, kCount * sizeof(float), cudaMemcpyHostToDevice, uploads);
  if (is_fixed(argc, argv)) {
    cudaEventRecord(uploaded, uploads);
    cudaStreamWaitEvent(compute, uploaded);
  }
  square<<<1, kCount, 0, compute>>>(input, output);  // BUG: the input may not be there yet.
  cudaStreamSynchronize(compute);

  cudaEventDestroy(uploaded);
  cudaStreamDestroy(compute);
  cudaStreamDestroy(uploads);
  cudaFree(output);
  cudaFree(input);
  cudaFreeHost(batch);
}
