// usage: many_streams COUNT
// Queues that many operations on 1,000 streams, and never waits for them. Prints the seconds that
// took, and the most memory that was resident, in KiB.
//
// Each stream has a slice of one block, and reads a block that all share. Its neighbour waits for
// it, so that every clock comes to have every stream in it. Events and streams keep being replaced.

#include <cuda_runtime.h>
#include <sys/resource.h>

#include <chrono>
#include <iostream>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  constexpr std::size_t kStreams = 1000;
  constexpr std::size_t kSlice = 64;
  constexpr std::size_t kOperationsInATurn = 4;
  std::vector<cudaStream_t> streams(kStreams);
  for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  char* slices = nullptr;
  char* shared = nullptr;
  cudaMalloc(&slices, kStreams * kSlice);
  cudaMalloc(&shared, kSlice);

  const auto start = std::chrono::steady_clock::now();
  for (std::size_t turn = 0; turn < std::stoul(argv[1]) / kOperationsInATurn; ++turn) {
    cudaStream_t& stream = streams[turn % kStreams];
    char* slice = slices + turn % kStreams * kSlice;
    cudaEvent_t event = nullptr;
    cudaEventCreate(&event);
    cudaMemsetAsync(slice, 0, kSlice, stream);
    cudaMemcpyAsync(slice, shared, kSlice, cudaMemcpyDeviceToDevice, stream);
    cudaEventRecord(event, stream);
    cudaStreamWaitEvent(streams[(turn + 1) % kStreams], event);
    cudaEventDestroy(event);
    if (turn % 7 != 0) continue;
    cudaStreamDestroy(stream);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << time.count() << ' ' << usage.ru_maxrss << '\n';
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
  cudaFree(shared);
  cudaFree(slices);
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
