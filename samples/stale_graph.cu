// A graph is replayed after the scratch buffer that it was captured with has been freed.

#include "sample.hpp"

__global__ void clear(float* values) { values[threadIdx.x] = 0; }

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t step = nullptr;
  float* scratch = nullptr;
  cudaStreamCreate(&stream);
  cudaMalloc(&scratch, 256 * sizeof(float));
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  clear<<<1, 256, 0, stream>>>(scratch);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&step, graph);
  if (!fixed) cudaFree(scratch);

  cudaGraphLaunch(step, stream);  // BUG: the graph still points at the buffer.
  cudaStreamSynchronize(stream);
  if (fixed) cudaFree(scratch);
  cudaGraphExecDestroy(step);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}
