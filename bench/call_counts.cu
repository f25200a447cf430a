// Makes each kind of call until it is routine, and then a few more times for call_counts.py to
// count.

#include <cudnn.h>
#include <valgrind/callgrind.h>

#include <array>
#include <vector>

#include "depth.hpp"

// The stand-in for PyTorch's pool.
extern "C" void* make_tensor(std::size_t size);
extern "C" void drop_tensor(void* address);

namespace {

constexpr std::size_t kSmall = 4096;

__global__ void do_nothing() {}
__global__ void add(const float* a, const float* b, float* sum) { *sum = *a + *b; }

// Starting empties the simulated caches, so each line that a counted round touches is one miss.
void count(const char* title, const std::function<void()>& work) {
  constexpr int kRounds = 1100;  // They fill the quarantine.
  constexpr int kCounted = 7;
  constexpr int kDepth = 40;
  // Volatile, or the last rounds may get code of their own, and so a stack that is new.
  for (volatile int left = kRounds; left != 0; left = left - 1) {
    at_depth(kDepth, [&] {
      if (left <= kCounted) CALLGRIND_START_INSTRUMENTATION;
      work();
      if (left > kCounted) return;
      CALLGRIND_DUMP_STATS_AT(title);
      CALLGRIND_STOP_INSTRUMENTATION;
    });
  }
}

void use_descriptor() {
  cudnnTensorDescriptor_t tensor = nullptr;
  cudnnCreateTensorDescriptor(&tensor);
  cudnnSetTensor4dDescriptor(tensor, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 2, 3, 4);
  cudnnDestroyTensorDescriptor(tensor);
}

}  // namespace

int main() {
  std::array<float*, 3> blocks{};
  for (float*& block : blocks) cudaMalloc(&block, kSmall);
  const std::vector<char> host(kSmall);
  void* block = nullptr;

  count("empty launch", [] { do_nothing<<<1, 1>>>(); });
  count("launch with three pointers", [&] { add<<<1, 1>>>(blocks[0], blocks[1], blocks[2]); });
  count("`cudaMemcpy`, 4 KiB",
        [&] { cudaMemcpy(blocks[0], host.data(), kSmall, cudaMemcpyHostToDevice); });
  count("`cudaMalloc` + `cudaFree`", [&] {
    cudaMalloc(&block, kSmall);
    cudaFree(block);
  });
  count("`cudaMallocAsync` + `cudaFreeAsync`", [&] {
    cudaMallocAsync(&block, kSmall, nullptr);
    cudaFreeAsync(block, nullptr);
  });
  count("a cuDNN descriptor: create, set and destroy", use_descriptor);
  count("a tensor of PyTorch's: make and free", [] { drop_tensor(make_tensor(kSmall)); });

  for (float* each : blocks) cudaFree(each);
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
