#include "driver/cuda_driver.hpp"

#include <bit>
#include <chrono>
#include <thread>

#include "driver/dump_settings.hpp"
#include "driver/entry_points.hpp"
#include "driver/graph_nodes.hpp"
#include "model/status.hpp"
#include "os/cancellation.hpp"
#include "os/readable.hpp"
#include "text/hash.hpp"

namespace cuguard::driver {
namespace {

using std::bit_cast;

const EntryPoints& cuda() { return entry_points(); }

// Runs `work` on a stream that nothing else is ordered with, and waits for it.
template <class Work>
bool run_aside(Work work) {
  CUstream stream = nullptr;
  if (cuda().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS) return false;
  const bool is_done =
      work(stream) == CUDA_SUCCESS && cuda().cuStreamSynchronize(stream) == CUDA_SUCCESS;
  cuda().cuStreamDestroy(stream);
  return is_done;
}

void pass_log_on(void* listener, CUlogLevel level, char* message, std::size_t length) {
  const std::string_view text(message, length);
  // Each failure is logged with such a line, which only repeats its status.
  if (level == CU_LOG_LEVEL_ERROR && !text.starts_with("Returning ")) {
    reinterpret_cast<void (*)(std::string_view)>(listener)(text);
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

  ContextId context_of_green(std::uint64_t green) override {
    CUcontext context = nullptr;
    cuda().cuCtxFromGreenCtx(&context, bit_cast<CUgreenCtx>(green));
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

  bool lacks(DriverNeed need) override {
    const EntryPoints& has = cuda();
    switch (need) {
      case DriverNeed::kernel_arguments:
        return !(has.cuFuncGetName && has.cuFuncGetParamInfo && has.cuKernelGetName &&
                 has.cuKernelGetParamInfo);
      case DriverNeed::kernel_accesses:
        return lacks(DriverNeed::kernel_races) || lacks(DriverNeed::last_look);
      case DriverNeed::kernel_races:
        return lacks(DriverNeed::kernel_arguments) || !has.cuKernelGetLibrary;
      case DriverNeed::graph_races:
        return !(has.cuGraphGetEdges && has.cuStreamGetCaptureInfo);
      case DriverNeed::last_look:
        return !has.cuCtxRecordEvent;
      case DriverNeed::fault_dumps:
        return lacks(DriverNeed::last_look) || !has.cuCoredumpSetAttributeGlobal;
      case DriverNeed::failure_reasons:
        return !has.cuLogsRegisterCallback;
    }
    return false;
  }

  bool synchronize() override { return cuda().cuCtxSynchronize() == CUDA_SUCCESS; }

  bool becomes_idle_within(std::chrono::milliseconds patience) override {
    const Mark now = mark(0);
    if (now == 0) return false;
    const auto deadline = std::chrono::steady_clock::now() + patience;
    CUresult status = CUDA_SUCCESS;
    while ((status = cuda().cuEventQuery(bit_cast<CUevent>(now))) == CUDA_ERROR_NOT_READY &&
           std::chrono::steady_clock::now() < deadline) {
      const NoCancellation no_cancellation;
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    forget(now);
    return status == CUDA_SUCCESS;
  }

  // This call gives the context's fault without waiting.
  Status fault() override {
    std::size_t available = 0;
    std::size_t total = 0;
    Status status = status::success;
    despite_captures([&] { status = cuda().cuMemGetInfo(&available, &total); });
    return status::kills_context(status) ? status : status::success;
  }

  Mark mark(StreamId stream) override {
    if (stream == 0 && !cuda().cuCtxRecordEvent) return 0;
    CUevent event = nullptr;
    if (cuda().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) return 0;
    const CUresult status =
        stream != 0 ? cuda().cuEventRecord(event, bit_cast<CUstream>(stream))
                    : cuda().cuCtxRecordEvent(bit_cast<CUcontext>(current_context()), event);
    if (status == CUDA_SUCCESS) return bit_cast<Mark>(event);
    cuda().cuEventDestroy(event);
    return 0;
  }

  bool is_past(Mark mark) override {
    return mark != 0 && cuda().cuEventQuery(bit_cast<CUevent>(mark)) == CUDA_SUCCESS;
  }

  void forget(Mark mark) override {
    if (mark != 0) cuda().cuEventDestroy(bit_cast<CUevent>(mark));
  }

  bool is_non_blocking(StreamId stream) override {
    unsigned flags = 0;
    cuda().cuStreamGetFlags(bit_cast<CUstream>(stream), &flags);
    return (flags & CU_STREAM_NON_BLOCKING) != 0;
  }

  NodeOfGraph last_captured(StreamId stream) override {
    auto status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUgraph graph = nullptr;
    const CUgraphNode* nodes = nullptr;
    const CUgraphEdgeData* edges = nullptr;
    std::size_t count = 0;
    cuda().cuStreamGetCaptureInfo(bit_cast<CUstream>(stream), &status, nullptr, &graph, &nodes,
                                  &edges, &count);
    return {bit_cast<std::uint64_t>(graph), count != 0 ? bit_cast<std::uint64_t>(nodes[0]) : 0};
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
    if (CUuuid uuid{}; cuda().cuDeviceGetUuid(&uuid, current_device()) == CUDA_SUCCESS) {
      info.identity = hash_text({uuid.bytes, sizeof uuid.bytes}) >> 32 | 1;
    }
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

  bool fill_words(std::uint64_t address, std::uint32_t word, std::size_t count,
                  StreamId stream) override {
    const auto set = [&](CUstream on) { return cuda().cuMemsetD32Async(address, word, count, on); };
    return stream != 0 ? set(bit_cast<CUstream>(stream)) == CUDA_SUCCESS : run_aside(set);
  }

  bool write_word(std::uint64_t address, std::uint32_t word, StreamId stream) override {
    return cuda().cuStreamWriteValue32(bit_cast<CUstream>(stream), address, word, 0) ==
           CUDA_SUCCESS;
  }

  std::string read(std::uint64_t address, std::size_t size, Waiting waiting) override {
    std::string bytes(size, '\0');
    const auto copy = [&](CUstream stream) {
      return cuda().cuMemcpyDtoHAsync(bytes.data(), address, size, stream);
    };
    const bool is_read = waiting == Waiting::allowed
                             ? cuda().cuMemcpyDtoH(bytes.data(), address, size) == CUDA_SUCCESS
                             : run_aside(copy);
    return is_read ? bytes : "";
  }

  void release_idle(std::uint64_t address) override {
    run_aside([&](CUstream stream) { return cuda().cuMemFreeAsync(address, stream); });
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

  Code& code() override { return cuda_code(); }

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

  std::vector<GraphNode> nodes_of(std::uint64_t graph) override {
    return work_of(bit_cast<CUgraph>(graph));
  }

  std::string_view start_dumps(const std::string& path) override {
    return driver::start_dumps(path);
  }
  void stop_dumps() override { driver::stop_dumps(); }

  // A thread of the driver's tidies up after the error has come, and crashes if the program frees
  // memory or exits meanwhile. Nothing shows when it is done; half a second is not always enough.
  void await_end_of_dump() override { std::this_thread::sleep_for(std::chrono::seconds(3)); }

  std::string name_of(Status status) override {
    const char* name = nullptr;
    cuda().cuGetErrorName(static_cast<CUresult>(status), &name);
    return name != nullptr ? name : "";
  }

  void listen(void (*listener)(std::string_view)) override {
    CUlogsCallbackHandle handle = nullptr;
    cuda().cuLogsRegisterCallback(pass_log_on, reinterpret_cast<void*>(listener), &handle);
  }
};

constinit CudaDriver instance;

}  // namespace

Driver& cuda_driver() { return instance; }

}  // namespace cuguard::driver
