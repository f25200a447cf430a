// Two workers share one cuDNN handle.

#include <cudnn.h>

#include <array>
#include <thread>

#include "sample.hpp"

void work(cudnnHandle_t handle) {
  cudnnTensorDescriptor_t shape = nullptr;
  float* values = nullptr;
  const float factor = 0.5F;
  cudnnCreateTensorDescriptor(&shape);
  cudnnSetTensor4dDescriptor(shape, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, 16, 16);
  cudaMalloc(&values, 256 * sizeof(float));
  for (int step = 0; step < 50000; ++step) {
    cudnnScaleTensor(handle, shape, values, &factor);  // BUG: a handle serves one thread at a time.
  }
  cudaFree(values);
  cudnnDestroyTensorDescriptor(shape);
}

int main(int argc, char** argv) {
  std::array<cudnnHandle_t, 2> handles{};
  for (cudnnHandle_t& handle : handles) cudnnCreate(&handle);
  std::array<std::thread, 2> workers{std::thread(work, handles[0]),
                                     std::thread(work, handles[is_fixed(argc, argv) ? 1 : 0])};
  for (std::thread& worker : workers) worker.join();
  for (cudnnHandle_t handle : handles) cudnnDestroy(handle);
}
