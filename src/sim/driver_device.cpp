// The simulated driver: devices, contexts, and looking functions up.

#include <dlfcn.h>

#include <array>
#include <cstdio>

#include "sim/state.hpp"

using namespace cuguard::sim;

namespace {

CUresult with_primary(CUdevice device, const std::function<void(State&, CUctx_st&)>& body) {
  return with(Needs::driver, [&](State& state) {
    if (device < 0 || device >= device_count()) return CUDA_ERROR_INVALID_DEVICE;
    body(state, state.primary_contexts[device]);
    return CUDA_SUCCESS;
  });
}

// An H100's. Whatever is not here is zero.
constexpr auto kAttributes = std::to_array<std::pair<CUdevice_attribute, int>>({
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 2147483647},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 49152},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 232448},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 65536},
    {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
    {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1980000},
    {CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 512},
    {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
    {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 1},
    {CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 1},
    {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1},
    {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 1},
    {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 1},
    {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
    {CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED, 1},
    {CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, 1},
    {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 1},
    {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1},
});

void* own_function(const std::string& symbol) {
  static void* const self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* function = dlsym(self, symbol.c_str());
  dlerror();
  return function;
}

}  // namespace

CUresult cuInit(unsigned /*flags*/) { return initialize(); }
CUresult cuDriverGetVersion(int* version) { return answer(version, CUDA_VERSION); }

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t /*flags*/,
                          CUdriverProcAddressQueryResult* result) {
  const std::string base = name;
  const bool wants_first = (base == "cuCtxSynchronize" || base == "cuCtxGetDevice")
                               ? version < 13000
                               : base == "cuGetProcAddress" && version < 12000;
  *function = nullptr;
  for (const char* suffix : {"", "_v2", "_v3", "_v4"}) {
    void* found = own_function(base + suffix);
    if (found != nullptr && !(wants_first && *function != nullptr)) *function = found;
  }
  answer(result,
         *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  return with(Needs::driver, [&](State&) { return answer(count, device_count()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return with_primary(ordinal, [&](State&, CUctx_st&) { answer(device, ordinal); });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return with_primary(
      device, [&](State&, CUctx_st&) { std::snprintf(name, size, "cuguard simulated device"); });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) {
  return answer(bytes, kDeviceBytes);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return with_primary(device, [&](State&, CUctx_st&) {
    answer(value, 0);
    for (const auto& [known, figure] : kAttributes) {
      if (known == attribute) answer(value, figure);
    }
  });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return answer(can, device != peer);
}
CUresult cuCtxEnablePeerAccess(CUcontext /*peer*/, unsigned /*flags*/) { return CUDA_SUCCESS; }

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return with_primary(device, [&](State&, CUctx_st& primary) {
    ++primary.retains;
    primary.is_active = true;
    *context = &primary;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return with_primary(device, [](State& state, CUctx_st& primary) {
    if (primary.retains > 0 && --primary.retains == 0) state.reset(&primary);
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return with_primary(device, [](State& state, CUctx_st& primary) { state.reset(&primary); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return with_primary(device, [&](State&, CUctx_st& primary) {
    answer(flags, 0);
    answer(is_active, primary.is_active);
  });
}

// A context is never freed: other threads may still have it as their current one.
CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams* /*parameters*/, unsigned /*flags*/,
                     CUdevice device) {
  return with_primary(device, [&](State&, CUctx_st&) {
    *context = new CUctx_st{device, 1, true};
    context_stack().push_back(*context);
  });
}

CUresult cuCtxDestroy(CUcontext context) {
  return with(Needs::driver, [&](State& state) {
    if (context == nullptr || !context->is_active) return CUDA_ERROR_INVALID_CONTEXT;
    state.reset(context);
    if (current_context() == context) context_stack().pop_back();
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) { return answer(context, current_context()); }

CUresult cuCtxPushCurrent(CUcontext context) {
  if (context == nullptr) return CUDA_ERROR_INVALID_VALUE;
  context_stack().push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  if (context_stack().empty()) return CUDA_ERROR_INVALID_CONTEXT;
  answer(context, current_context());
  context_stack().pop_back();
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  if (!context_stack().empty()) context_stack().pop_back();
  if (context != nullptr) context_stack().push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return current_context() != nullptr ? answer(device, current_context()->device)
                                      : CUDA_ERROR_INVALID_CONTEXT;
}

namespace {

CUresult synchronize() {
  return with_context([](State& state) {
    return state.captures != 0 ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
  });
}

}  // namespace

CUresult cuCtxSynchronize() { return synchronize(); }
CUresult cuCtxSynchronize_v2(CUcontext /*context*/) { return synchronize(); }
