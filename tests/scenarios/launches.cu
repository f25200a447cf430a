// Each way in which a kernel is loaded and launched gives it its checks, and changes nothing else.

#include <dlfcn.h>

#include <array>
#include <chrono>
#include <csignal>
#include <string>
#include <thread>
#include <vector>

#include "scenario.hpp"

namespace {

__global__ void put(int* out, int index) {
  out[index] = 1;  // inside
}

struct PutArguments {
  [[nodiscard]] void** pointers() { return (list = {&out, &index}).data(); }
  [[nodiscard]] cudaKernelNodeParams node() { return {reinterpret_cast<void*>(put), 1, 1, 0, pointers(), nullptr}; }

  int* out;
  int index;
  std::array<void*, 2> list = {};
};

struct Graph {
  Graph() { cudaGraphCreate(&graph, 0); }
  explicit Graph(PutArguments arguments) : Graph() {
    const cudaKernelNodeParams launch = arguments.node();
    CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch) == cudaSuccess);
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() { cudaGraphDestroy(graph); }

  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
};

void run(cudaGraphExec_t executable) {
  CHECK(cudaGraphLaunch(executable, nullptr) == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess);
}

}  // namespace

KERNEL_SCENARIO(cooperative_and_packed_launches) {
  const Array<int> block(8);
  PutArguments arguments{block, 8};
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(put), 1, 1, arguments.pointers());  // => buffer-overrun
  CUfunction function = nullptr;
  CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(put)) == cudaSuccess);
  std::size_t size = 12;
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra.data());  // => buffer-overrun
}

GPU_SCENARIO(launch_in_clusters) {
  if (architecture() < 90) skip();
  const Array<int> block(8);
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension, {}, {}};
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{4, 1, 0, nullptr, &cluster, 1};
  CHECK(cudaLaunchKernelEx(&config, put, static_cast<int*>(block), 7) == cudaSuccess);
  cudaLaunchKernelEx(&config, put, static_cast<int*>(block), 8);  // => buffer-overrun
}

KERNEL_SCENARIO(launch_that_is_refused_still_is) {
  const Array<int> block(8);
  put<<<1, 1>>>(block, 0);
  put<<<1, 1, 60'000>>>(block, 0);  // => api-error
  CHECK(cudaGetLastError() == cudaErrorInvalidValue);
  CHECK(cudaFuncSetAttribute(put, cudaFuncAttributeMaxDynamicSharedMemorySize, 60'000) == cudaSuccess);
  put<<<1, 1, 60'000>>>(block, 8);  // => buffer-overrun
  CHECK(cudaGetLastError() == cudaSuccess);
}

KERNEL_SCENARIO(graph_is_built_changed_and_updated) {
  const Array<int> block(8), larger(16);
  const Graph first({block, 8});
  cudaGraphExec_t executable = nullptr;
  cudaGraphInstantiate(&executable, first.graph);  // => buffer-overrun
  run(executable);
  for (const int index : {15, 16}) {
    PutArguments arguments{larger, index};
    const cudaKernelNodeParams launch = arguments.node();
    cudaGraphExecKernelNodeSetParams(executable, first.node, &launch);  // => buffer-overrun count=1
    run(executable);
  }
  cudaGraphExecUpdateResultInfo result{};
  CHECK(cudaGraphExecUpdate(executable, Graph({block, 7}).graph, &result) == cudaSuccess);
  run(executable);
  CHECK(block.at(7) == 1 && larger.at(15) == 1);
  cudaGraphExecUpdate(executable, Graph({block, -1}).graph, &result);  // => buffer-overrun
  run(executable);
  cudaGraphExecDestroy(executable);
}

KERNEL_SCENARIO(child_graph_is_built_and_changed) {
  const Array<int> block(8);
  Graph parent;
  cudaGraphAddChildGraphNode(&parent.node, parent.graph, nullptr, 0, Graph({block, 8}).graph);
  cudaGraphExec_t executable = nullptr;
  cudaGraphInstantiate(&executable, parent.graph);  // => buffer-overrun
  run(executable);
  cudaGraphExecChildGraphNodeSetParams(executable, parent.node, Graph({block, 9}).graph);  // => buffer-overrun
  run(executable);
  cudaGraphExecDestroy(executable);
}

KERNEL_SCENARIO(captured_graph_that_allocates) {
  const Array<int> block(8);
  int* own = nullptr;
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&own, 32, cudaStreamPerThread);
  put<<<1, 1, 0, cudaStreamPerThread>>>(own, 7);
  put<<<1, 1, 0, cudaStreamPerThread>>>(block, 8);  // => buffer-overrun
  cudaFreeAsync(own, cudaStreamPerThread);
  CHECK(cudaStreamEndCapture(cudaStreamPerThread, &graph) == cudaSuccess);
  cudaGraphExec_t executable = nullptr;
  cudaGraphInstantiate(&executable, graph);
  cudaGraphDestroy(graph);
  run(executable);
  run(executable);
  cudaGraphExecDestroy(executable);
}

KERNEL_SCENARIO(threads_launch_a_kernel_first_at_once) {
  const Array<int> block(8);
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int i = 0; i < 100; ++i) put<<<1, 1, 0, cudaStreamPerThread>>>(block, i % 8);
      put<<<1, 1, 0, cudaStreamPerThread>>>(block, 8);  // => buffer-overrun count=8
      cudaStreamSynchronize(cudaStreamPerThread);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

KERNEL_SCENARIO(twin_is_loaded_again_after_a_reset) {
  put<<<1, 1>>>(Array<int>(8), 7);
  cudaDeviceReset();
  put<<<1, 1>>>(Array<int>(8), 8);  // => buffer-overrun
}

namespace {

__global__ void await(volatile int* flag, int* out, int index) {
  out[index] = 1;  // inside
  while (*flag == 0) {
  }
}

}  // namespace

GPU_SCENARIO(kernel_waits_for_one_that_is_launched_later) {
  const Array<int> flag(1), out(1);
  cudaFuncAttributes loaded{};
  cudaFuncGetAttributes(&loaded, put);
  const Stream first, second;
  await<<<1, 1, 0, first>>>(flag, out, 0);
  put<<<1, 1, 0, second>>>(flag, 0);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

GPU_SCENARIO(program_is_killed_while_its_kernel_hangs) {
  const Array<int> flag(1), out(1);
  await<<<1, 1>>>(flag, out, 1);  // => buffer-overrun // => killed
  std::this_thread::sleep_for(std::chrono::seconds(2));
  raise(SIGKILL);
}

namespace {

__device__ int twice(int value) { return 2 * value; }
__device__ int (*operation)(int) = twice;

__global__ void call_through_pointer(int* out) { *out = operation(21); }

}  // namespace

KERNEL_SCENARIO(kernel_with_a_function_pointer_runs_as_it_is) {
  const Array<int> out(1);
  call_through_pointer<<<1, 1>>>(out);
  CHECK(out.at(0) == 42);
}

namespace {

const std::string kHead = ".version 8.0\n.target sm_75\n.address_size 64\n";

// It names the line below this one as its source.
const std::string kReader = kHead + ".file 1 \"" __FILE__ "\"\n.visible .func read(.param .b64 at) { .loc 1 " +
                            std::to_string(__LINE__ + 1) +
                            " 0\n .reg .b64 a; .reg .b32 v; ld.param.b64 a, [at]; ld.volatile.b32 v, [a+4]; ret; }\n";  // inside
const std::string kCaller =
    ".visible .entry first(.param .u64 p) { .reg .b64 a; .param .b64 q; ld.param.u64 a, [p];"
    " st.param.b64 [q], a; call read, (q); ret; }\n";

void launch_first(CUmodule module, int* block) {
  CUfunction function = nullptr;
  CHECK(cuModuleGetFunction(&function, module, "first") == CUDA_SUCCESS);
  void* argument = &block;
  CHECK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, &argument, nullptr) == CUDA_SUCCESS);
}

}  // namespace

KERNEL_SCENARIO(text_is_loaded_and_unloaded_again_and_again) {
  const Array<int> block(2);
  for (int round = 0; round < 3; ++round) {
    CUmodule module = nullptr;
    CHECK(cuModuleLoadData(&module, (kReader + kCaller).c_str()) == CUDA_SUCCESS);
    launch_first(module, block);
    launch_first(module, block + 1);  // => out-of-bounds count=3
    cuCtxSynchronize();
    cuModuleUnload(module);
  }
}

GPU_SCENARIO(texts_are_linked_by_the_driver) {
  const Array<int> block(1);
  CUlinkState link = nullptr;
  cuLinkCreate(0, nullptr, nullptr, &link);
  for (std::string text : {kReader, kHead + ".extern .func read(.param .b64 at);\n" + kCaller}) {
    CHECK(cuLinkAddData(link, CU_JIT_INPUT_PTX, text.data(), text.size() + 1, "text", 0, nullptr, nullptr) == CUDA_SUCCESS);
  }
  void* cubin = nullptr;
  std::size_t size = 0;
  CUmodule module = nullptr;
  CHECK(cuLinkComplete(link, &cubin, &size) == CUDA_SUCCESS && cuModuleLoadData(&module, cubin) == CUDA_SUCCESS);
  cuLinkDestroy(link);
  launch_first(module, block);  // => out-of-bounds
  cuCtxSynchronize();
  cuModuleUnload(module);
}

KERNEL_SCENARIO(cubin_is_compiled_by_nvrtc) {
  const Array<int> block(1);
  void* nvrtc = dlopen(("libnvrtc.so." + std::to_string(CUDART_VERSION / 1000)).c_str(), RTLD_NOW);
  if (nvrtc == nullptr) skip();
  const auto call = [&](const char* name, auto... arguments) {
    CHECK(reinterpret_cast<int (*)(decltype(arguments)...)>(dlsym(nvrtc, name))(arguments...) == 0);
  };
  const std::string source = "#line " + std::to_string(__LINE__ + 1) + " \"" __FILE__ "\"\n";
  const char* kernel = "extern \"C\" __global__ void first(int* block) { block[1] = 1; }";  // inside
  const std::string target = "-arch=sm_" + std::to_string(architecture());
  const std::array<const char*, 2> options{target.c_str(), "-lineinfo"};
  void* program = nullptr;
  std::size_t size = 0;
  call("nvrtcCreateProgram", &program, (source + kernel).c_str(), "first.cu", 0, nullptr, nullptr);
  call("nvrtcCompileProgram", program, 2, options.data());
  call("nvrtcGetCUBINSize", program, &size);
  std::vector<char> cubin(size);
  call("nvrtcGetCUBIN", program, cubin.data());
  call("nvrtcDestroyProgram", &program);
  CUmodule module = nullptr;
  CHECK(cuModuleLoadData(&module, cubin.data()) == CUDA_SUCCESS);
  launch_first(module, block);  // => buffer-overrun
  cuCtxSynchronize();
  cuModuleUnload(module);
}
