// The less travelled rules of CUDA: lengths, stream-ordered frees, graphs, contexts and faults.

#include <sys/mman.h>

#include <array>

#include "scenario.hpp"

namespace {

constexpr cudaMemLocation kOnDevice{cudaMemLocationTypeDevice, 0};

// The work that `body` gives to its stream.
struct Captured {
  Stream stream;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;

  template <class Body>
  explicit Captured(Body body) {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    body(static_cast<cudaStream_t>(stream));
    CHECK(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    CHECK(cudaGraphInstantiate(&executable, graph, 0) == cudaSuccess);
  }
  ~Captured() {
    cudaGraphExecDestroy(executable);
    cudaGraphDestroy(graph);
  }

  void run() const {
    cudaGraphLaunch(executable, stream);
    cudaStreamSynchronize(stream);
  }
  cudaGraphNode_t first_node() const {
    cudaGraphNode_t node = nullptr;
    size_t count = 1;
    cudaGraphGetNodes(graph, &node, &count);
    return node;
  }
};

auto writer_of(char* block) {
  return [=](cudaStream_t stream) { write_bytes<<<1, 1, 0, stream>>>(block, 1); };
}

__global__ void wait_for_flag(volatile int* flags) {
  for (const long long start = clock64(); flags[0] == 0 && clock64() - start < 6'000'000'000LL;) {
  }
  flags[1] = flags[0];
}

__global__ void give_up() { asm("trap;"); }

void fault() {
  write_bytes<<<1, 1>>>(nullptr, 1);
  simulate_write(nullptr, 1);
}

CUgreenCtx make_green_context() {
  CUdevResource all;
  CUdevResource part;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  unsigned groups = 1;
  cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM);
  cuDevSmResourceSplitByCount(&part, &groups, &all, nullptr, 0, 16);
  cuDevResourceGenerateDesc(&description, &part, 1);
  CHECK(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM) == CUDA_SUCCESS);
  return green;
}

constexpr const char* kIdlePtx = ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry idle() { ret; }\n";

}  // namespace

SCENARIO(lengths_are_held_against_the_block_without_its_zone) {
  const Stream stream;
  char* block = nullptr;
  cudaMallocManaged(&block, 1000, cudaMemAttachHost);  // => made
  CHECK(cudaStreamAttachMemAsync(stream, block, 1000) == cudaSuccess);
  CHECK(cudaMemPrefetchAsync(block + 8, 992, kOnDevice, 0, stream) == cudaSuccess);
  CHECK(cudaMemPrefetchAsync(block + 8, 993, kOnDevice, 0, stream) == cudaErrorInvalidValue);  // => out-of-bounds
  CHECK(cudaMemAdvise(block, 1001, cudaMemAdviseSetReadMostly, kOnDevice) != cudaSuccess);     // => out-of-bounds
  CHECK(cudaStreamAttachMemAsync(stream, block, 1536) == cudaErrorInvalidValue);               // => out-of-bounds
  cudaFree(block);
  CHECK(cudaMemPrefetchAsync(block, 8, kOnDevice, 0, stream) == cudaErrorInvalidValue);  // => use-after-free
}

SCENARIO(a_graph_node_is_held_against_its_block) {
  char* block = allocate(1000);
  std::array<char, 1001> host{};
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphCreate(&graph, 0);
  const auto add_copy = [&](size_t size) {
    return cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, block, host.data(), size, cudaMemcpyHostToDevice);
  };
  CHECK(add_copy(1000) == cudaSuccess);
  CHECK(add_copy(1001) == cudaErrorInvalidValue);  // => out-of-bounds
  const cudaMemsetParams set{block, 0, 0, 1, 1001, 1};
  CHECK(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &set) == cudaErrorInvalidValue);  // => out-of-bounds
  cudaGraphDestroy(graph);
  cudaFree(block);
}

SCENARIO(an_async_free_still_shows_an_overrun) {
  const Stream stream;
  char* fitting = allocate(100);
  char* overrun = allocate(100);  // => made
  write_bytes<<<1, 128, 0, stream>>>(fitting, 100);
  write_bytes<<<1, 128, 0, stream>>>(overrun, 101);
  simulate_write(overrun, 101);
  cudaFreeAsync(fitting, stream);
  cudaFreeAsync(overrun, stream);  // => buffer-overrun
  cudaStreamSynchronize(stream);
  cudaMemset(fitting, 0, 1);  // => use-after-free
}

SCENARIO(async_frees_give_their_memory_back) {
  constexpr size_t kSize = (size_t{20} << 30) + 4096;
  for (int round = 0; round < 10; ++round) {
    char* block = allocate(kSize);
    write_bytes<<<1, 1>>>(block, 1);
    cudaFreeAsync(block, nullptr);
    cudaStreamSynchronize(nullptr);
  }
}

GPU_SCENARIO(async_frees_never_wait) {
  const Stream stream;
  const Stream other;
  int* flags = nullptr;
  cudaMallocHost(&flags, 2 * sizeof(int));
  flags[0] = flags[1] = 0;
  const std::array<char*, 2> blocks{allocate((size_t{300} << 20) + 8), allocate(8)};
  wait_for_flag<<<1, 1, 0, stream>>>(flags);
  for (char* block : blocks) CHECK(cudaFreeAsync(block, other) == cudaSuccess);
  cudaStreamSynchronize(other);
  *static_cast<volatile int*>(flags) = 1;
  cudaStreamSynchronize(stream);
  CHECK(flags[1] == 1);
  cudaFreeHost(flags);
}

SCENARIO(a_free_inside_a_callback_is_not_permitted) {
  void* staging = nullptr;
  cudaMallocHost(&staging, 64);                                                                   // => leak
  const auto release = [](void* block) { CHECK(cudaFreeHost(block) == cudaErrorNotPermitted); };  // => api-error
  cudaLaunchHostFunc(nullptr, release, staging);
  cudaDeviceSynchronize();
}

KERNEL_SCENARIO(a_destroyed_pool_gives_up_its_addresses) {
  constexpr size_t kSize = 1 << 20;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = kOnDevice;
  cudaMemPool_t pool = nullptr;
  void* piece = nullptr;
  char* block = allocate(kSize);
  cudaMemPoolCreate(&pool, &properties);
  cudaMallocFromPoolAsync(&piece, kSize, pool, nullptr);
  cudaFreeAsync(piece, nullptr);
  cudaDeviceSynchronize();
  cudaMemPoolDestroy(pool);
  void* host = mmap(piece, kSize, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(cudaMemcpy(block, host, kSize, cudaMemcpyHostToDevice) == cudaSuccess);
  cudaFree(block);
}

SCENARIO(what_a_graph_allocates_stays_until_it_is_freed) {
  std::array<char*, 4> block{};
  const Captured maker([&](cudaStream_t stream) {
    cudaMallocAsync(&block[0], 100, stream);  // => leak bytes=100
    for (int i = 1; i < 4; ++i) cudaMallocAsync(&block[i], 200, stream);
    writer_of(block[1])(stream);
    cudaFreeAsync(block[3], stream);
  });
  const Captured releaser([&](cudaStream_t stream) { cudaFreeAsync(block[2], stream); });
  for (int round = 0; round < 2; ++round) {
    if (round != 0) cudaFree(block[0]);
    maker.run();
    cudaFree(block[1]);
    releaser.run();
  }
  const Captured never_launched([&](cudaStream_t stream) { cudaMallocAsync(&block[3], 300, stream); });
}

SCENARIO(a_disabled_node_is_not_judged_until_it_is_enabled) {
  char* block = allocate(8);
  const Captured writer(writer_of(block));
  const Captured twin(writer_of(block));
  cudaGraphExecUpdateResultInfo result;
  cudaGraphNodeSetEnabled(writer.executable, writer.first_node(), 0);
  cudaFree(block);
  for (cudaGraph_t graph : {twin.graph, writer.graph}) {
    CHECK(cudaGraphExecUpdate(writer.executable, graph, &result) == cudaSuccess);
    writer.run();
  }
  cudaGraphNodeSetEnabled(writer.executable, writer.first_node(), 1);
  writer.run();  // => use-after-free
}

SCENARIO(a_graph_outlives_its_library) {
#if CUDART_VERSION < 12080
  skip();
#else
  std::array<cudaLibrary_t, 2> library{};
  cudaKernel_t kernel = nullptr;
  for (cudaLibrary_t& each : library) cudaLibraryLoadData(&each, kIdlePtx, nullptr, nullptr, 0, nullptr, nullptr, 0);
  cudaLibraryGetKernel(&kernel, library[1], "idle");
  const Captured idler(
      [&](cudaStream_t stream) { cudaLaunchKernel(static_cast<const void*>(kernel), 1, 1, nullptr, 0, stream); });
  cudaLibraryUnload(library[0]);
  idler.run();
  cudaLibraryUnload(library[1]);  // => released
  idler.run();                    // => use-after-free
#endif
}

SCENARIO(a_graph_outlives_its_module) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  cudaFree(nullptr);
  cuModuleLoadData(&module, kIdlePtx);
  cuModuleGetFunction(&function, module, "idle");
  const Captured idler([&](cudaStream_t stream) { cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr); });
  cuModuleUnload(module);  // => released
  idler.run();             // => use-after-free
}

GPU_SCENARIO(a_green_context_is_a_share_of_the_primary_one) {
  cudaFree(nullptr);
  CUgreenCtx green = make_green_context();
  CUcontext context = nullptr;
  cuCtxFromGreenCtx(&context, green);
  cuCtxPushCurrent(context);
  char* block = allocate(100);
  write_bytes<<<1, 128, 0, cudaStreamLegacy>>>(block, 101);  // It has no per-thread stream.
  cudaDeviceSynchronize();
  cuCtxPopCurrent(&context);
  cuGreenCtxDestroy(green);
  CHECK(cudaMemset(block, 0, 100) == cudaSuccess);
  cudaFree(block);  // => buffer-overrun
}

GPU_SCENARIO(the_last_detach_destroys_a_context) {
  CUcontext context = nullptr;
  CUdeviceptr block = 0;
  cuInit(0);
  cuCtxCreate(&context, nullptr, 0, 0);
  cuCtxAttach(&context, 0);
  cuMemAlloc(&block, 64);
  cuCtxDetach(context);
  CHECK(cuMemsetD8(block, 0, 64) == CUDA_SUCCESS);
  cuCtxDetach(context);  // => released
  cuCtxCreate(&context, nullptr, 0, 0);
  cuMemFree(block);  // => double-free
  cuCtxDestroy(context);
}

SCENARIO(queries_that_answer_by_failing) {
  unsigned type = 0;
  void* mapped = nullptr;
  CUdeviceptr base = 0;
  size_t size = 0;
  cudaFree(nullptr);
  CHECK(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address_of(&type)) != CUDA_SUCCESS);
  CHECK(cuMemGetAddressRange(&base, &size, address_of(&type)) != CUDA_SUCCESS);
  CHECK(cudaHostGetDevicePointer(&mapped, &type, 0) != cudaSuccess);
}

SCENARIO(what_follows_a_fault_is_not_reported) {
  fault();
  cudaDeviceSynchronize();  // => gpu-fault
  char* block = nullptr;
  char byte = 0;
  CHECK(cudaMalloc(&block, 8) == cudaErrorIllegalAddress);
  cudaMemcpy(block, &byte, 1, cudaMemcpyHostToDevice);
  cudaMemset(block, 0, 1);
}

SCENARIO(a_fault_that_nobody_waits_for) {
  fault();  // => gpu-fault
}

SCENARIO(a_fault_that_a_reset_would_hide) {
  fault();
  cudaDeviceReset();  // => gpu-fault
}

KERNEL_SCENARIO(a_trap_is_only_a_warning) {
  give_up<<<1, 1>>>();
  cudaDeviceSynchronize();  // => api-error
}

SCENARIO(a_null_pointer_from_a_failed_allocation) {
  char* block = nullptr;
  cudaMalloc(&block, size_t{1} << 45);  // => out-of-memory // => made
  cudaMemset(block, 0, 8);              // => null-argument
}
