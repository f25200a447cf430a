// Kernels that were built for given GPUs alone, as a framework's are, run as they are.

#include <array>

#include "scenario.hpp"

namespace {

void write(char* out, int count) {
  write_bytes<<<1, 32, 0, cudaStreamPerThread>>>(out, count);
  if (cudaGetLastError() == cudaErrorNoKernelImageForDevice) skip();
}

}  // namespace

GPU_SCENARIO(kernel_without_ptx_runs) {
  const Array<char> out(8);
  write(out, 8);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && out.at(7) == 1);
}

GPU_SCENARIO(kernel_without_ptx_is_first_met_in_a_capture) {
  const Array<char> out(8);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  write(out, 8);
  CHECK(cudaStreamEndCapture(cudaStreamPerThread, &graph) == cudaSuccess);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, cudaStreamPerThread);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && out.at(7) == 1);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

SCENARIO(kernel_without_ptx_has_its_arguments_checked) {
  std::array<char, 8> local{};
  write(local.data(), 0);  // => host-pointer
}
