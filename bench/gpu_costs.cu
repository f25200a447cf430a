// Times single CUDA calls. With nothing on its stdin, it is the small program whose start is timed.

#include <cstdlib>
#include <thread>

#include "timing.hpp"

namespace {

constexpr std::size_t kSmall = 4096;

__global__ void do_nothing() {}
__global__ void add(const float* a, const float* b, float* sum) { *sum = *a + *b; }
// Its index comes from memory, so it needs a twin.
__global__ void follow(int* links) { links[0] = links[links[0]]; }

double launch() {
  return time_each(1000, [] { do_nothing<<<1, 1>>>(); });
}

// Each stream has a block of its own to write, and all read the same two.
double launch_in_turn(std::size_t count) {
  std::vector<cudaStream_t> streams(count);
  std::vector<float*> blocks(count + 2);
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  for (float*& block : blocks) cudaMalloc(&block, kSmall);
  std::size_t turn = 0;
  const double time = time_each(1000, [&] {
    const std::size_t own = turn++ % count;
    add<<<1, 1, 0, streams[own]>>>(blocks[count], blocks[count + 1], blocks[own]);
  });
  for (float* block : blocks) cudaFree(block);
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
  return time;
}

double launch_on_threads() {
  constexpr int kThreads = 8;
  constexpr int kLaunches = 500;
  std::vector<cudaStream_t> streams(kThreads);
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  const double time = time_batches(kThreads * kLaunches, [&] {
    std::vector<std::thread> threads;
    threads.reserve(kThreads);
    for (cudaStream_t stream : streams) {
      threads.emplace_back([stream, core = threads.size() + 1] {
        pin_to_core(core);
        repeat(kLaunches, [stream] { do_nothing<<<1, 1, 0, stream>>>(); });
      });
    }
    for (std::thread& thread : threads) thread.join();
  });
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
  return time;
}

double copy_to(void* block) {
  const std::vector<char> host(kSmall);
  return time_each(300, [&] { cudaMemcpy(block, host.data(), kSmall, cudaMemcpyHostToDevice); });
}

double allocate() {
  return time_each(1200, [] {
    void* block = nullptr;
    cudaMalloc(&block, kSmall);
    cudaFree(block);
  });
}

double allocate_async() {
  return time_each(2000, [] {
    void* block = nullptr;
    cudaMallocAsync(&block, kSmall, nullptr);
    cudaFreeAsync(block, nullptr);
  });
}

double allocate_on_host() {
  return time_each(100000, [] {
    void* volatile block = std::malloc(64);
    std::free(block);
  });
}

}  // namespace

int main() {
  // It also keeps the driver from giving its page back at every free.
  void* block = nullptr;
  if (cudaMalloc(&block, kSmall) != cudaSuccess) return 1;
  cudaMemset(block, 0, kSmall);
  follow<<<1, 1>>>(static_cast<int*>(block));
  const int status = serve({{"launch", launch},
                            {"launch-threads", launch_on_threads},
                            {"one-stream", [] { return launch_in_turn(1); }},
                            {"eight-streams", [] { return launch_in_turn(8); }},
                            {"memcpy", [block] { return copy_to(block); }},
                            {"malloc", allocate},
                            {"malloc-async", allocate_async},
                            {"host-malloc", allocate_on_host}});
  cudaFree(block);
  return status;
}
