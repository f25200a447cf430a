// What an extension of a framework does, for Python to call through ctypes.

#include <cuda_runtime.h>

namespace {

__global__ void fill(float* out, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) out[i] = 1;  // => fill
}

cudaStream_t stream = nullptr;
cudaGraphExec_t executable = nullptr;

}  // namespace

extern "C" {

void launch_fill(float* out, int count) {
  fill<<<(count + 255) / 256, 256, 0, stream>>>(out, count);
}

void* allocate(size_t size) {
  void* block = nullptr;
  cudaMalloc(&block, size);
  return block;
}

void release(void* block) { cudaFree(block); }

void begin_capture() {
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
}

void end_capture() {
  cudaGraph_t graph = nullptr;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  stream = nullptr;
}

void replay() { cudaGraphLaunch(executable, stream); }

void destroy_graph() { cudaGraphExecDestroy(executable); }
}
