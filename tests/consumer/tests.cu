#include <cuda_runtime.h>
#include <gtest/gtest.h>

TEST(Consumer, Clean) {
  void* block = nullptr;
  ASSERT_EQ(cudaMalloc(&block, 64), cudaSuccess);
  cudaFree(block);
}

TEST(Consumer, Leaks) {
  void* block = nullptr;
  ASSERT_EQ(cudaMalloc(&block, 64), cudaSuccess);
}

TEST(Consumer, FreesTwice) {
  void* block = nullptr;
  ASSERT_EQ(cudaMalloc(&block, 64), cudaSuccess);
  cudaFree(block);
  cudaFree(block);
}
