// What the device answers to calls that no check is about. The simulated one must answer alike.

#include <array>
#include <string>

#include "scenario.hpp"

namespace {

__global__ void __launch_bounds__(128) add(int* total, int amount) { *total += amount; }

void append_digit(void* data) {
  auto& [text, digit] = *static_cast<std::pair<std::string*, char>*>(data);
  *text += digit;
}

}  // namespace

SCENARIO(properties_agree_with_attributes) {
  cudaDeviceProp device{};
  CHECK(cudaGetDeviceProperties(&device, 0) == cudaSuccess);
  const auto is = [](size_t value, cudaDeviceAttr name) {
    int attribute = 0;
    return cudaDeviceGetAttribute(&attribute, name, 0) == cudaSuccess && value != 0 && value == static_cast<size_t>(attribute);
  };
  CHECK(is(device.sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock) && is(device.major, cudaDevAttrComputeCapabilityMajor));
  CHECK(is(device.maxTexture3D[2], cudaDevAttrMaxTexture3DDepth) && is(device.l2CacheSize, cudaDevAttrL2CacheSize));
  CHECK(is(device.sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor));
  CHECK(is(device.sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin));
  CHECK(is(device.memoryPoolsSupported, cudaDevAttrMemoryPoolsSupported));

  std::array<char, 16> bus{};
  int found = -1;
  CHECK(cudaDeviceGetPCIBusId(bus.data(), bus.size(), 0) == cudaSuccess);
  CHECK(cudaDeviceGetByPCIBusId(&found, bus.data()) == cudaSuccess && found == 0);
}

SCENARIO(streams_and_contexts_keep_their_settings) {
  cudaStream_t stream = nullptr;
  unsigned flags = 0;
  int priority = 0;
  int greatest = 0;
  cudaDeviceGetStreamPriorityRange(nullptr, &greatest);
  cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -99);
  CHECK(cudaStreamGetFlags(stream, &flags) == cudaSuccess && flags == cudaStreamNonBlocking);
  CHECK(cudaStreamGetPriority(stream, &priority) == cudaSuccess && priority == greatest);
  cudaStreamDestroy(stream);

  cudaFuncCache cache{};
  size_t heap = 0;
  cudaDeviceSetCacheConfig(cudaFuncCachePreferL1);
  cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20);
  CHECK(cudaDeviceGetCacheConfig(&cache) == cudaSuccess && cache == cudaFuncCachePreferL1);
  CHECK(cudaDeviceGetLimit(&heap, cudaLimitMallocHeapSize) == cudaSuccess && heap == 16 << 20);
}

SCENARIO(kernel_keeps_its_attributes) {
  const auto* symbol = reinterpret_cast<const void*>(add);
  cudaFunction_t function = nullptr;
  int bytes = 0;
  CHECK(cudaGetFuncBySymbol(&function, symbol) == cudaSuccess);
  CHECK(cudaFuncSetAttribute(symbol, cudaFuncAttributeMaxDynamicSharedMemorySize, 50'000) == cudaSuccess);
  CHECK(cuFuncGetAttribute(&bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function) == CUDA_SUCCESS && bytes == 50'000);
  const Array<int> total(1);
  add<<<1, 1, 50'000>>>(total, 1);
  add<<<1, 1, 50'001>>>(total, 1);  // => api-error
}

KERNEL_SCENARIO(launch_bounds_are_kept) {
  cudaFuncAttributes attributes{};
  CHECK(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(add)) == cudaSuccess &&
        attributes.maxThreadsPerBlock == 128);
  const Array<int> total(1);
  add<<<1, 129>>>(total, 1);  // => api-error
}

SCENARIO(managed_memory_keeps_its_advice) {
  char* block = nullptr;
  int value = 0;
  cudaMallocManaged(&block, 4096);
  CHECK(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributePreferredLocation, block, 4096) == cudaSuccess &&
        value == cudaInvalidDeviceId);
  cudaMemPrefetchAsync(block, 4096, {cudaMemLocationTypeDevice, 0}, 0, nullptr);
  cudaMemAdvise(block, 4096, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, 0});
  CHECK(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributeLastPrefetchLocation, block, 4096) == cudaSuccess && value == 0);
  CHECK(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributeReadMostly, block, 4096) == cudaSuccess && value == 1);
  cudaFree(block);
}

SCENARIO(free_in_a_callback_fails) {
  static cudaError_t status = cudaSuccess;
  char* block = allocate(64);
  const auto release = [](void* memory) { status = cudaFree(memory); };  // => api-error
  cudaLaunchHostFunc(nullptr, release, block);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && status == cudaErrorNotPermitted);
  CHECK(cudaFree(block) == cudaSuccess);
}

SCENARIO(query_in_a_callback_is_answered) {
  static CUresult status = CUDA_ERROR_UNKNOWN;
  cudaEvent_t event = nullptr;
  cudaEventCreate(&event);
  cudaEventRecord(event);
  const auto query = [](void* handle) { status = cuEventQuery(static_cast<CUevent>(handle)); };
  cudaLaunchHostFunc(nullptr, query, event);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && status == CUDA_SUCCESS);
  cudaEventDestroy(event);
}

SCENARIO(streams_and_events_need_no_current_context) {
  CUcontext context = nullptr;
  CHECK(cuCtxGetCurrent(&context) == CUDA_ERROR_NOT_INITIALIZED);
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  cudaStreamCreate(&stream);
  cudaEventCreate(&event);
  CHECK(cuCtxPopCurrent(&context) == CUDA_SUCCESS);
  float time = -1;
  CHECK(cuEventRecord(event, stream) == CUDA_SUCCESS && cuEventSynchronize(event) == CUDA_SUCCESS);
  CHECK(cuEventElapsedTime(&time, event, event) == CUDA_SUCCESS && time == 0);
  CHECK(cuEventDestroy(event) == CUDA_SUCCESS && cuStreamDestroy(stream) == CUDA_SUCCESS);
}

SCENARIO(graph_runs_in_the_order_of_its_edges) {
  cudaGraph_t graph = nullptr;
  cudaGraphCreate(&graph, 0);
  std::string text;
  std::array<std::pair<std::string*, char>, 2> digits{{{&text, '1'}, {&text, '2'}}};
  std::array<cudaGraphNode_t, 2> nodes{};
  for (size_t i = 0; i < nodes.size(); ++i) {
    cudaGraphNodeParams node{};
    node.type = cudaGraphNodeTypeHost;
    node.host = {append_digit, &digits.at(i)};
    CHECK(cudaGraphAddNode(&nodes.at(i), graph, nullptr, nullptr, 0, &node) == cudaSuccess);
  }
  CHECK(cudaGraphAddDependencies(graph, &nodes[1], nodes.data(), nullptr, 1) == cudaSuccess);
  cudaGraphExec_t executable = nullptr;
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphLaunch(executable, nullptr);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && text == "21");
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

SCENARIO(capture_says_what_it_has) {
  const Array<int> total(1);
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add<<<1, 1, 0, stream>>>(total, 1);
  add<<<1, 1, 0, stream>>>(total, 2);
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* last = nullptr;
  size_t count = 0;
  CHECK(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &last, nullptr, &count) == cudaSuccess);
  CHECK(status == cudaStreamCaptureStatusActive && count == 1);
  cudaGraph_t graph = nullptr;
  cudaStreamEndCapture(stream, &graph);
  CHECK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count) == cudaSuccess && count == 1);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

KERNEL_SCENARIO(library_is_loaded_by_the_runtime) {
#if CUDART_VERSION < 12080
  skip();
#else
  const char* text = R"(.version 7.0
    .target sm_75
    .address_size 64
    .visible .global .u32 total = 5;
    .visible .entry add_two() { red.global.add.u32 [total], 2; })";
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  void* total = nullptr;
  int value = 0;
  CHECK(cudaLibraryLoadData(&library, text, nullptr, nullptr, 0, nullptr, nullptr, 0) == cudaSuccess);
  CHECK(cudaLibraryGetKernel(&kernel, library, "add_two") == cudaSuccess);
  CHECK(cudaLibraryGetGlobal(&total, nullptr, library, "total") == cudaSuccess);
  cudaLaunchKernel(static_cast<const void*>(kernel), 1, 3, nullptr, 0, nullptr);
  CHECK(cudaMemcpy(&value, total, sizeof value, cudaMemcpyDeviceToHost) == cudaSuccess && value == 11);
  cudaLibraryUnload(library);
#endif
}

SCENARIO(memory_that_is_mapped_twice_is_the_same) {
  constexpr size_t kSize = 2 << 20;
  cudaFree(nullptr);
  CUmemAllocationProp kind{};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle memory = 0;
  CUdeviceptr start = 0;
  cuMemCreate(&memory, kSize, &kind, 0);
  cuMemAddressReserve(&start, 2 * kSize, 0, 0, 0);
  for (const CUdeviceptr at : {start, start + kSize}) cuMemMap(at, kSize, 0, memory, 0);
  cuMemRelease(memory);
  cuMemSetAccess(start, 2 * kSize, &access, 1);
  unsigned value = 0;
  cuMemsetD32(start, 7, 1);
  CHECK(cuMemcpyDtoH(&value, start + kSize, sizeof value) == CUDA_SUCCESS && value == 7);
  cuMemUnmap(start, 2 * kSize);
  cuMemAddressFree(start, 2 * kSize);
}

SCENARIO(an_arrays_row_is_as_long_as_its_format_says) {
  constexpr size_t kWidth = 64;
  cudaFree(nullptr);
  const std::array<char, 8 * kWidth> row{};
  const std::array<std::pair<CUarray_format, size_t>, 7> formats{{{CU_AD_FORMAT_SIGNED_INT8, 1},
                                                                  {CU_AD_FORMAT_SIGNED_INT16, 2},
                                                                  {CU_AD_FORMAT_SIGNED_INT32, 4},
                                                                  {CU_AD_FORMAT_UNSIGNED_INT8, 1},
                                                                  {CU_AD_FORMAT_UNSIGNED_INT16, 2},
                                                                  {CU_AD_FORMAT_HALF, 2},
                                                                  {CU_AD_FORMAT_FLOAT, 4}}};
  for (const auto& [format, bytes] : formats) {
    const CUDA_ARRAY_DESCRIPTOR shape{kWidth, 1, format, 1};
    CUDA_MEMCPY2D copy{};
    CHECK(cuArrayCreate(&copy.dstArray, &shape) == CUDA_SUCCESS);
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = row.data();
    copy.srcPitch = row.size();
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.Height = 1;
    copy.WidthInBytes = kWidth * bytes;
    CHECK(cuMemcpy2D(&copy) == CUDA_SUCCESS);
    copy.WidthInBytes *= 2;
    CHECK(cuMemcpy2D(&copy) == CUDA_ERROR_INVALID_VALUE);  // => api-error
    cuArrayDestroy(copy.dstArray);
  }
}

SIMULATED_SCENARIO(two_captures_cannot_be_merged) {
  const std::array<Stream, 2> streams{Stream(), Stream()};
  cudaEvent_t event = nullptr;
  cudaEventCreate(&event);
  for (const Stream& stream : streams) cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  cudaEventRecord(event, streams[0]);
  const cudaError_t status = cudaStreamWaitEvent(streams[1], event);  // => api-error
  CHECK(std::string(cudaGetErrorName(status)) == "cudaErrorStreamCaptureMerge");
  for (const Stream& stream : streams) {
    cudaGraph_t graph = nullptr;
    cudaStreamEndCapture(stream, &graph);
    cudaGraphDestroy(graph);
  }
  cudaEventDestroy(event);
}

SCENARIO(reserved_addresses_are_aligned_as_asked) {
  constexpr size_t kSize = 2 << 20;
  constexpr size_t kAlignment = 64 << 20;
  cudaFree(nullptr);
  std::array<CUdeviceptr, 2> starts{};
  for (CUdeviceptr& start : starts) {
    CHECK(cuMemAddressReserve(&start, kSize, kAlignment, 0, 0) == CUDA_SUCCESS && start % kAlignment == 0);
  }
  for (const CUdeviceptr start : starts) cuMemAddressFree(start, kSize);
}

SIMULATED_SCENARIO(an_alignment_is_a_power_of_two_and_outweighs_a_hint) {
  constexpr size_t kSize = 2 << 20;
  cudaFree(nullptr);
  CUdeviceptr start = 0;
  CHECK(cuMemAddressReserve(&start, kSize, 3 * kSize, 0, 0) == CUDA_ERROR_INVALID_VALUE);  // => api-error
  cuMemAddressReserve(&start, 4 * kSize, 4 * kSize, 0, 0);
  cuMemAddressFree(start, 4 * kSize);
  const CUdeviceptr hint = start + kSize;
  CHECK(cuMemAddressReserve(&start, kSize, 2 * kSize, hint, 0) == CUDA_SUCCESS && start % (2 * kSize) == 0);
  cuMemAddressFree(start, kSize);
  CHECK(cuMemAddressReserve(&start, kSize, 0, hint, 0) == CUDA_SUCCESS && start == hint);
  cuMemAddressFree(start, kSize);
}

SIMULATED_SCENARIO(a_capture_forbids_a_sync_of_its_own_context_alone) {
  const Stream own;
  for (cudaStream_t stream : {static_cast<cudaStream_t>(own), cudaStreamPerThread}) {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    cudaSetDevice(1);
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
    cudaSetDevice(0);
    CHECK(cudaDeviceSynchronize() == cudaErrorStreamCaptureUnsupported);  // => api-error
    cudaGraph_t graph = nullptr;
    cudaStreamEndCapture(stream, &graph);
    cudaGraphDestroy(graph);
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
  }
}

SCENARIO(a_leaked_array_of_normalized_numbers_has_its_whole_size) {
  cudaFree(nullptr);
  const CUDA_ARRAY_DESCRIPTOR shape{8, 8, CU_AD_FORMAT_UNORM_INT16X2, 2};
  CUarray array = nullptr;
  cuArrayCreate(&array, &shape);  // => leak bytes=256
}

SIMULATED_SCENARIO(what_follows_from_a_call_that_is_not_modelled) {
  char* real = allocate(64);
  void* imported = nullptr;
  const cudaExternalMemoryBufferDesc part{};
  cudaExternalMemoryGetMappedBuffer(&imported, nullptr, &part);  // => api-error
  cudaMemset(imported, 0, 64);
  cudaFree(real);
  cudaFree(real);  // => double-free
}
