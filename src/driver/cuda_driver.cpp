#include "driver/cuda_driver.hpp"

#include <bit>
#include <chrono>
#include <thread>

#include "driver/entry_points.hpp"
#include "model/status.hpp"
#include "os/readable.hpp"

namespace cuguard::driver {
namespace {

using std::bit_cast;

const EntryPoints& cuda() { return entry_points(); }

std::uint64_t address_in(CUmemorytype type, const void* host, CUdeviceptr device) {
  if (type == CU_MEMORYTYPE_ARRAY) return 0;
  return type == CU_MEMORYTYPE_HOST ? bit_cast<std::uint64_t>(host) : device;
}

void add_nodes(CUgraph graph, CUgraphNode parent, std::vector<Node>& found) {
  std::size_t count = 0;
  if (cuda().cuGraphGetNodes(graph, nullptr, &count) != CUDA_SUCCESS || count == 0) return;
  std::vector<CUgraphNode> nodes(count);
  if (cuda().cuGraphGetNodes(graph, nodes.data(), &count) != CUDA_SUCCESS) return;
  for (CUgraphNode node : nodes) {
    CUgraphNode owner = parent != nullptr ? parent : node;
    const auto handle = bit_cast<std::uint64_t>(owner);
    auto type = CU_GRAPH_NODE_TYPE_EMPTY;
    cuda().cuGraphNodeGetType(node, &type);
    CUDA_KERNEL_NODE_PARAMS launch{};
    CUDA_MEMCPY3D copy{};
    CUDA_MEMSET_NODE_PARAMS set{};
    CUgraph child = nullptr;
    if (type == CU_GRAPH_NODE_TYPE_KERNEL &&
        cuda().cuGraphKernelNodeGetParams(node, &launch) == CUDA_SUCCESS) {
      found.push_back({handle, kernel_of(launch), arguments_of(launch.kernelParams, launch.extra)});
    } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY &&
               cuda().cuGraphMemcpyNodeGetParams(node, &copy) == CUDA_SUCCESS) {
      found.push_back(
          {.handle = handle,
           .addresses = {address_in(copy.dstMemoryType, copy.dstHost, copy.dstDevice),
                         address_in(copy.srcMemoryType, copy.srcHost, copy.srcDevice)}});
    } else if (type == CU_GRAPH_NODE_TYPE_MEMSET &&
               cuda().cuGraphMemsetNodeGetParams(node, &set) == CUDA_SUCCESS) {
      found.push_back({.handle = handle, .addresses = {set.dst}});
    } else if (type == CU_GRAPH_NODE_TYPE_GRAPH &&
               cuda().cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS) {
      add_nodes(child, owner, found);
    }
  }
}

class CudaDriver final : public Driver {
 public:
  ContextId current_context() override {
    CUcontext context = nullptr;
    cuda().cuCtxGetCurrent(&context);
    return bit_cast<ContextId>(context);
  }

  int current_device() override {
    CUdevice device = 0;
    return cuda().cuCtxGetDevice(&device) == CUDA_SUCCESS ? device : 0;
  }

  ContextId context_of(StreamId stream) override {
    CUcontext context = nullptr;
    return cuda().cuStreamGetCtx(bit_cast<CUstream>(stream), &context) == CUDA_SUCCESS
               ? bit_cast<ContextId>(context)
               : 0;
  }

  ContextId primary_context(int device) override {
    unsigned flags = 0;
    int is_active = 0;
    CUcontext context = nullptr;
    if (cuda().cuDevicePrimaryCtxGetState(device, &flags, &is_active) != CUDA_SUCCESS ||
        is_active == 0 || cuda().cuDevicePrimaryCtxRetain(&context, device) != CUDA_SUCCESS) {
      return 0;
    }
    cuda().cuDevicePrimaryCtxRelease(device);
    return bit_cast<ContextId>(context);
  }

  bool push_context(ContextId context) override {
    return cuda().cuCtxPushCurrent(bit_cast<CUcontext>(context)) == CUDA_SUCCESS;
  }

  void pop_context() override {
    CUcontext popped = nullptr;
    cuda().cuCtxPopCurrent(&popped);
  }

  bool has(Feature feature) override {
    const auto attribute = feature == Feature::pageable_access
                               ? CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS
                               : CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS;
    int value = 0;
    return cuda().cuDeviceGetAttribute(&value, attribute, current_device()) == CUDA_SUCCESS &&
           value != 0;
  }

  bool synchronize() override { return cuda().cuCtxSynchronize() == CUDA_SUCCESS; }

  bool becomes_idle() override {
    CUevent event = nullptr;
    if (cuda().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) return false;
    CUresult status = cuda().cuCtxRecordEvent(bit_cast<CUcontext>(current_context()), event);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    if (status == CUDA_SUCCESS) {
      while ((status = cuda().cuEventQuery(event)) == CUDA_ERROR_NOT_READY &&
             std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
    }
    cuda().cuEventDestroy(event);
    return status == CUDA_SUCCESS;
  }

  // This call gives the context's fault, and neither waits nor spoils a capture.
  bool has_faulted() override {
    std::size_t available = 0;
    std::size_t total = 0;
    return status::kills_context(cuda().cuMemGetInfo(&available, &total));
  }

  bool is_capturing(StreamId stream) override {
    auto status = CU_STREAM_CAPTURE_STATUS_NONE;
    return cuda().cuStreamIsCapturing(bit_cast<CUstream>(stream), &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  Where probe(std::uint64_t address) override {
    unsigned type = 0;
    const CUresult status =
        cuda().cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
    // Managed memory is device memory to the driver, but the CPU can read it.
    if (status == CUDA_SUCCESS) {
      unsigned is_managed = 0;
      cuda().cuPointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address);
      return type == CU_MEMORYTYPE_DEVICE && is_managed == 0 ? Where::device : Where::shared;
    }
    // A driver that cannot answer, as in a dead context, gives no grounds for a finding.
    if (status != CUDA_ERROR_INVALID_VALUE) return Where::shared;
    return is_readable(address) ? Where::pageable : Where::nowhere;
  }

  std::uint64_t end_of_allocation(std::uint64_t address) override {
    CUdeviceptr base = 0;
    std::size_t size = 0;
    return cuda().cuMemGetAddressRange(&base, &size, address) == CUDA_SUCCESS ? base + size : 0;
  }

  std::optional<MemoryInfo> memory_info() override {
    MemoryInfo info{};
    if (cuda().cuMemGetInfo(&info.available, &info.total) != CUDA_SUCCESS) return std::nullopt;
    return info;
  }

  std::optional<PoolUsage> pool_usage(int device, std::uint64_t handle) override {
    auto* pool = bit_cast<CUmemoryPool>(handle);
    if (pool == nullptr && cuda().cuDeviceGetMemPool(&pool, device) != CUDA_SUCCESS) {
      return std::nullopt;
    }
    PoolUsage usage{bit_cast<std::uint64_t>(pool), 0, 0};
    cuda().cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &usage.reserved);
    cuda().cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &usage.used);
    return usage;
  }

  bool fill(std::uint64_t address, char value, std::size_t size, StreamId stream) override {
    return cuda().cuMemsetD8Async(address, static_cast<unsigned char>(value), size,
                                  bit_cast<CUstream>(stream)) == CUDA_SUCCESS;
  }

  std::string read(std::uint64_t address, std::size_t size) override {
    std::string bytes(size, '\0');
    if (cuda().cuMemcpyDtoH(bytes.data(), address, size) != CUDA_SUCCESS) bytes.clear();
    return bytes;
  }

  void release(std::uint64_t address, Releaser releaser) override {
    if (releaser == Releaser::host_free) {
      cuda().cuMemFreeHost(bit_cast<void*>(address));
    } else {
      cuda().cuMemFree(address);
    }
  }

  bool reserve(std::uint64_t address, std::uint64_t size) override {
    CUdeviceptr given = 0;
    if (cuda().cuMemAddressReserve(&given, size, 0, address, 0) != CUDA_SUCCESS) return false;
    // The address is only a hint, and another thread may have been given it already.
    if (given != address) unreserve(given, size);
    return given == address;
  }

  void unreserve(std::uint64_t address, std::uint64_t size) override {
    cuda().cuMemAddressFree(address, size);
  }

  void despite_captures(const std::function<void()>& work) override {
    auto mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cuda().cuThreadExchangeStreamCaptureMode(&mode);
    work();
    cuda().cuThreadExchangeStreamCaptureMode(&mode);
  }

  // The runtime launches with a CUkernel, and other programs with a CUfunction.
  std::optional<KernelLayout> layout_of(std::uint64_t handle) override {
    auto* const function = bit_cast<CUfunction>(handle);
    auto* const kernel = bit_cast<CUkernel>(handle);
    const char* symbol = nullptr;
    const bool is_function = cuda().cuFuncGetName(&symbol, function) == CUDA_SUCCESS;
    if (!is_function && cuda().cuKernelGetName(&symbol, kernel) != CUDA_SUCCESS) {
      return std::nullopt;
    }
    KernelLayout layout{symbol, {}};
    for (KernelLayout::Parameter next{};; layout.parameters.push_back(next)) {
      const std::size_t index = layout.parameters.size();
      const CUresult status =
          is_function ? cuda().cuFuncGetParamInfo(function, index, &next.offset, &next.size)
                      : cuda().cuKernelGetParamInfo(kernel, index, &next.offset, &next.size);
      if (status != CUDA_SUCCESS) return layout;
    }
  }

  std::vector<Node> nodes_of(std::uint64_t graph) override {
    std::vector<Node> nodes;
    add_nodes(bit_cast<CUgraph>(graph), nullptr, nodes);
    return nodes;
  }

  std::string name_of(Status status) override {
    const char* name = nullptr;
    cuda().cuGetErrorName(static_cast<CUresult>(status), &name);
    return name != nullptr ? name : "";
  }
};

constinit CudaDriver instance;

}  // namespace

Driver& cuda_driver() { return instance; }

std::uint64_t kernel_of(const CUDA_KERNEL_NODE_PARAMS& node) {
  return node.func != nullptr ? bit_cast<std::uint64_t>(node.func)
                              : bit_cast<std::uint64_t>(node.kern);
}

Arguments arguments_of(void** parameters, void** extra) {
  if (parameters != nullptr) return {parameters, {}};
  const char* buffer = nullptr;
  std::size_t size = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const char*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1] != nullptr) {
      size = *static_cast<const std::size_t*>(extra[1]);
    }
  }
  return {nullptr, {buffer, buffer != nullptr ? size : 0}};
}

}  // namespace cuguard::driver
