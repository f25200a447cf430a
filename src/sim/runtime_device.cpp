// The simulated runtime: its start and end, errors, and devices.

#include <array>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "sim/runtime.hpp"
#include "sim/state.hpp"

using namespace cuguard::sim;

namespace {

constinit thread_local cudaError_t last_error = cudaSuccess;
constinit thread_local int chosen_device = 0;
constinit std::atomic<bool> is_started = false;
constinit std::atomic<bool> is_unloading = false;

// The runtime's own references to the primary contexts.
constinit std::array<std::atomic<CUcontext>, kMostDevices> retained{};

CUresult start() {
  if (is_unloading) return CUDA_ERROR_DEINITIALIZED;
  if (is_started) return initialize();
  const CUresult status = cuInit(0);
  if (status == CUDA_SUCCESS && !is_started.exchange(true)) {
    std::atexit([] { is_unloading = true; });
  }
  return status;
}

CUresult use_device(int device) {
  if (device < 0 || device >= device_count()) return CUDA_ERROR_INVALID_DEVICE;
  CUcontext context = retained[device];
  if (context == nullptr) {
    const CUresult status = cuDevicePrimaryCtxRetain(&context, device);
    if (status != CUDA_SUCCESS) return status;
    retained[device] = context;
  }
  chosen_device = device;
  return cuCtxSetCurrent(context);
}

}  // namespace

CUresult cuguard::sim::enter_runtime() {
  const CUresult status = start();
  if (status != CUDA_SUCCESS) return status;
  return current_context() != nullptr && current_context()->is_active ? CUDA_SUCCESS
                                                                      : use_device(chosen_device);
}

cudaError_t cuguard::sim::remember(int status) {
  const auto error = static_cast<cudaError_t>(status);
  if (error != cudaSuccess) last_error = error;
  return error;
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }
cudaError_t cudaRuntimeGetVersion(int* version) {
  return remember(answer(version, cuguard::kDeclaredRelease));
}
cudaError_t cudaDriverGetVersion(int* version) {
  return remember(answer(version, cuguard::kDeclaredRelease));
}
cudaError_t cudaGetDeviceCount(int* count) {
  const CUresult status = start();
  return remember(status == CUDA_SUCCESS ? answer(count, device_count()) : status);
}

cudaError_t cudaGetDevice(int* device) {
  if (is_in_callback()) return remember(cudaErrorNotPermitted);
  const auto* context = current_context();
  return remember(answer(device, context != nullptr ? context->device : chosen_device));
}

cudaError_t cudaSetDevice(int device) {
  const CUresult status = start();
  return remember(status == CUDA_SUCCESS ? use_device(device) : status);
}

cudaError_t cudaDeviceReset() {
  return run([] {
    const int device = current_context()->device;
    retained[device] = nullptr;
    unload_modules(device);
    return cuDevicePrimaryCtxReset(device);
  });
}

CUGUARD_FORWARD(cudaDeviceSynchronize, (), cuCtxSynchronize())
CUGUARD_FORWARD(cudaGetDeviceProperties, (cudaDeviceProp * properties, int device),
                describe_device(properties, device, 13))
CUGUARD_FORWARD(cudaDeviceGetAttribute, (int* value, cudaDeviceAttr name, int device),
                cuDeviceGetAttribute(value, static_cast<CUdevice_attribute>(name), device))
CUGUARD_FORWARD(cudaDeviceCanAccessPeer, (int* can, int device, int peer),
                cuDeviceCanAccessPeer(can, device, peer))
CUGUARD_FORWARD(cudaDeviceGetP2PAttribute, (int* value, cudaDeviceP2PAttr name, int from, int to),
                cuDeviceGetP2PAttribute(value, static_cast<CUdevice_P2PAttribute>(name), from, to))
CUGUARD_FORWARD(cudaDeviceGetPCIBusId, (char* text, int size, int device),
                cuDeviceGetPCIBusId(text, size, device))
CUGUARD_FORWARD(cudaDeviceGetByPCIBusId, (int* device, const char* text),
                cuDeviceGetByPCIBusId(device, text))
CUGUARD_FORWARD(cudaChooseDevice, (int* device, const cudaDeviceProp*), answer(device, 0))
CUGUARD_FORWARD(cudaDeviceGetStreamPriorityRange, (int* least, int* greatest),
                cuCtxGetStreamPriorityRange(least, greatest))
CUGUARD_FORWARD(cudaGetDeviceFlags, (unsigned* flags), cuCtxGetFlags(flags))
CUGUARD_FORWARD(cudaSetDeviceFlags, (unsigned flags),
                cuDevicePrimaryCtxSetFlags(current_context()->device, flags))
CUGUARD_FORWARD(cudaDeviceGetLimit, (size_t * value, cudaLimit limit),
                cuCtxGetLimit(value, static_cast<CUlimit>(limit)))
CUGUARD_FORWARD(cudaDeviceSetLimit, (cudaLimit limit, size_t value),
                cuCtxSetLimit(static_cast<CUlimit>(limit), value))
CUGUARD_FORWARD(cudaDeviceGetCacheConfig, (cudaFuncCache * cache),
                cuCtxGetCacheConfig(reinterpret_cast<CUfunc_cache*>(cache)))
CUGUARD_FORWARD(cudaDeviceSetCacheConfig, (cudaFuncCache cache),
                cuCtxSetCacheConfig(static_cast<CUfunc_cache>(cache)))
CUGUARD_FORWARD(cudaDeviceGetSharedMemConfig, (cudaSharedMemConfig * banks),
                cuCtxGetSharedMemConfig(reinterpret_cast<CUsharedconfig*>(banks)))
CUGUARD_FORWARD(cudaDeviceSetSharedMemConfig, (cudaSharedMemConfig banks),
                cuCtxSetSharedMemConfig(static_cast<CUsharedconfig>(banks)))
CUGUARD_NO_EFFECT(cudaInitDevice, (int, unsigned, unsigned))
CUGUARD_NO_EFFECT(cudaSetValidDevices, (int*, int))
CUGUARD_NO_EFFECT(cudaDeviceEnablePeerAccess, (int, unsigned))
CUGUARD_NO_EFFECT(cudaDeviceDisablePeerAccess, (int))
CUGUARD_NO_EFFECT(cudaCtxResetPersistingL2Cache, ())

extern "C" {
CUGUARD_NO_EFFECT(cudaProfilerStart, ())
CUGUARD_NO_EFFECT(cudaProfilerStop, ())
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* result) {
  return run([&] {
    return cuGetProcAddress(name, function, static_cast<int>(version), flags,
                            reinterpret_cast<CUdriverProcAddressQueryResult*>(result));
  });
}
