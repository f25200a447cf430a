// A library that is opened at run time, as Python opens an extension.

#include <cuda_runtime.h>

#include <vector>

extern "C" void leak_in_plugin() {
  void* block = nullptr;
  cudaMalloc(&block, 321);  // => plugin
}

extern "C" void work_in_plugin() {
  const std::vector<char> staging(64);
  void* block = nullptr;
  cudaMalloc(&block, 64);
  cudaFree(block);
}
