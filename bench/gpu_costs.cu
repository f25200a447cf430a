// Times one kind of CUDA call, from a stack 20 frames deep, and prints nanoseconds per operation.

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int kDepth = 20;
constexpr std::size_t kSmall = 4096;

__global__ void do_nothing() {}

__global__ void add(const float* a, const float* b, float* sum, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) sum[i] = a[i] + b[i];
}

__attribute__((noinline)) void at_depth(int depth, const std::function<void()>& work) {
  if (depth == 0) {
    work();
  } else {
    at_depth(depth - 1, work);
  }
  asm volatile("");  // Not a tail call.
}

// The median of the batches that fit in a tenth of a second, after one to warm up.
template <class Batch>
double time_batches(int operations, Batch batch) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  batch();
  for (const auto end = Clock::now() + std::chrono::milliseconds(100);
       times.size() < 3 || Clock::now() < end;) {
    const auto start = Clock::now();
    batch();
    times.push_back(std::chrono::duration<double, std::nano>(Clock::now() - start).count() /
                    operations);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

template <class Operation>
void repeat(int count, Operation operation) {
  at_depth(kDepth, [&] {
    for (int i = 0; i < count; ++i) operation();
  });
}

template <class Operation>
double time_each(int count, Operation operation) {
  return time_batches(count, [&] {
    repeat(count, operation);
    cudaDeviceSynchronize();
  });
}

double launch_on_threads() {
  constexpr int kThreads = 8;
  constexpr int kLaunches = 1000;
  std::vector<cudaStream_t> streams(kThreads);
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  const double time = time_batches(kThreads * kLaunches, [&] {
    std::vector<std::thread> threads;
    threads.reserve(kThreads);
    for (cudaStream_t stream : streams) {
      threads.emplace_back(
          [stream] { repeat(kLaunches, [stream] { do_nothing<<<1, 1, 0, stream>>>(); }); });
    }
    for (std::thread& thread : threads) thread.join();
    cudaDeviceSynchronize();
  });
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
  return time;
}

double add_vectors() {
  constexpr int kElements = 16 << 20;
  float* data = nullptr;
  cudaMalloc(&data, 3 * sizeof(float) * kElements);
  cudaMemset(data, 1, 3 * sizeof(float) * kElements);
  const double time = time_each(20, [&] {
    add<<<kElements / 256, 256>>>(data, data + kElements, data + kElements + kElements, kElements);
  });
  cudaFree(data);
  return time;
}

}  // namespace

int main(int argc, char** argv) {
  // It also keeps the driver from giving its page back at every free.
  void* block = nullptr;
  if (cudaMalloc(&block, kSmall) != cudaSuccess) return 1;
  std::vector<char> host(kSmall);
  void* volatile pointer = nullptr;
  void* scratch = nullptr;

  const std::map<std::string, std::function<double()>> costs{
      {"launch", [] { return time_each(2000, [] { do_nothing<<<1, 1>>>(); }); }},
      {"launch-threads", launch_on_threads},
      {"vector-add", add_vectors},
      {"memcpy",
       [&] {
         return time_each(1000,
                          [&] { cudaMemcpy(block, host.data(), kSmall, cudaMemcpyHostToDevice); });
       }},
      {"malloc",
       [&] {
         return time_each(2000, [&] {
           cudaMalloc(&scratch, kSmall);
           cudaFree(scratch);
         });
       }},
      {"malloc-async",
       [&] {
         return time_each(5000, [&] {
           cudaMallocAsync(&scratch, kSmall, nullptr);
           cudaFreeAsync(scratch, nullptr);
         });
       }},
      {"host-malloc",
       [&] {
         return time_each(1000000, [&] {
           pointer = std::malloc(64);
           std::free(pointer);
         });
       }},
  };
  for (int i = 1; i < argc; ++i) std::printf("%s %.2f\n", argv[i], costs.at(argv[i])());
  cudaFree(block);
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
