// usage: faults address|write|misaligned|assert|trap|none
//               device|stream|event|query|copy|free|graph|exit|own
//
// One launch faults, between others of the same kernel. It prints what its wait returns, and what
// the next one does. It is built with a line table.

#include <cuda.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cstdio>
#include <string>

enum Fault { kAddress, kWrite, kMisaligned, kAssert, kTrap, kNone };

__device__ inline void count_up(int* counter) {
  *counter += 1;  // => access
}

__global__ void tally(int* counters) {
  count_up(counters + threadIdx.x);  // => tally
}

__global__ void stumble(char* bytes, long offset, Fault fault) {
  if (blockIdx.x != 5 || threadIdx.x != 70) return;
  assert(fault != kAssert);
  if (fault == kTrap) __trap();
  if (fault == kWrite) {
    bytes[offset] = 1;
    return;
  }
  count_up(reinterpret_cast<int*>(bytes + offset));  // => stumble
}

cudaError_t wait(const std::string& way, cudaStream_t stream, cudaEvent_t event, char* bytes) {
  char first = 0;
  if (way == "stream") return cudaStreamSynchronize(stream);
  if (way == "event") return cudaEventSynchronize(event);
  if (way == "copy") return cudaMemcpy(&first, bytes, 1, cudaMemcpyDeviceToHost);
  if (way == "free") return cudaFree(bytes);
  cudaError_t status = way == "query" ? cudaErrorNotReady : cudaDeviceSynchronize();
  while (status == cudaErrorNotReady) status = cudaStreamQuery(stream);
  return status;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::array<std::string, kNone> names{"address", "write", "misaligned", "assert", "trap"};
  const auto fault =
      static_cast<Fault>(std::find(names.begin(), names.end(), argv[1]) - names.begin());
  const long offset = fault <= kWrite ? 1L << 38 : static_cast<long>(fault == kMisaligned);
  const std::string way = argv[2];
  if (way == "own") {
    bool is_on = true;
    size_t size = sizeof is_on;
    cuInit(0);
    cuCoredumpGetAttributeGlobal(CU_COREDUMP_ENABLE_ON_EXCEPTION, &is_on, &size);
    std::printf("%d ", static_cast<int>(is_on));
  }

  char* bytes = nullptr;
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaMalloc(&bytes, 4096);
  cudaStreamCreate(&stream);
  cudaEventCreate(&event);
  tally<<<1, 32, 0, stream>>>(reinterpret_cast<int*>(bytes));
  if (way == "graph") cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  stumble<<<way == "graph" ? 9 : 8, 128, 0, stream>>>(bytes, 0, kNone);
  stumble<<<8, 128, 0, stream>>>(bytes, offset, fault);  // => launch
  for (int i = 0; i < 15; ++i) {
    tally<<<1, 32, 0, stream>>>(reinterpret_cast<int*>(bytes));
    stumble<<<8, 128, 0, stream>>>(bytes, 0, kNone);
  }
  if (way == "graph") {
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, stream);
    cudaGraphExecDestroy(executable);
    cudaGraphDestroy(graph);
  }
  cudaEventRecord(event, stream);
  if (way != "exit") {
    const cudaError_t first = wait(way, stream, event, bytes);
    std::printf("%d %d\n", first, cudaDeviceSynchronize());
    if (way != "free") cudaFree(bytes);
  }
  cudaEventDestroy(event);
  cudaStreamDestroy(stream);
}
