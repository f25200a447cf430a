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
constinit std::array<std::atomic<CUcontext>, 16> retained{};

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

int attribute(CUdevice_attribute name, int device) {
  int value = 0;
  cuDeviceGetAttribute(&value, name, device);
  return value;
}

CUresult describe(cudaDeviceProp& p, int device) {
  p = {};
  p.totalGlobalMem = kDeviceBytes;
  p.major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  p.multiProcessorCount = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
  p.warpSize = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE, device);
  p.sharedMemPerBlock = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, device);
  p.regsPerBlock = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, device);
  p.textureAlignment = attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, device);
  p.maxThreadsPerBlock = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, device);
  p.maxThreadsPerMultiProcessor =
      attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, device);
  for (int axis = 0; axis < 3; ++axis) {
    p.maxThreadsDim[axis] = attribute(
        static_cast<CUdevice_attribute>(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis), device);
    p.maxGridSize[axis] = attribute(
        static_cast<CUdevice_attribute>(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis), device);
  }
  p.canMapHostMemory = p.concurrentKernels = p.unifiedAddressing = p.managedMemory =
      p.concurrentManagedAccess = p.cooperativeLaunch = p.streamPrioritiesSupported =
          p.hostRegisterSupported = p.memoryPoolsSupported = 1;
  return cuDeviceGetName(p.name, sizeof p.name, device);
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
  return remember(answer(version, CUDART_VERSION));
}
cudaError_t cudaDriverGetVersion(int* version) { return remember(answer(version, CUDA_VERSION)); }
cudaError_t cudaGetDeviceCount(int* count) { return remember(answer(count, device_count())); }

cudaError_t cudaGetDevice(int* device) {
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
    return cuDevicePrimaryCtxReset(device);
  });
}

CUGUARD_FORWARD(cudaDeviceSynchronize, (), cuCtxSynchronize())
CUGUARD_FORWARD(cudaGetDeviceProperties, (cudaDeviceProp * properties, int device),
                describe(*properties, device))
CUGUARD_FORWARD(cudaDeviceGetAttribute, (int* value, cudaDeviceAttr name, int device),
                cuDeviceGetAttribute(value, static_cast<CUdevice_attribute>(name), device))
CUGUARD_FORWARD(cudaDeviceCanAccessPeer, (int* can, int device, int peer),
                cuDeviceCanAccessPeer(can, device, peer))
CUGUARD_FORWARD(cudaDeviceGetStreamPriorityRange, (int* least, int* greatest),
                (answer(least, 0), answer(greatest, -5), cudaSuccess))
CUGUARD_NO_EFFECT(cudaDeviceEnablePeerAccess, (int, unsigned))
CUGUARD_NO_EFFECT(cudaDeviceDisablePeerAccess, (int))
CUGUARD_NO_EFFECT(cudaSetDeviceFlags, (unsigned))
CUGUARD_NO_EFFECT(cudaDeviceSetLimit, (cudaLimit, size_t))
CUGUARD_NO_EFFECT(cudaDeviceSetCacheConfig, (cudaFuncCache))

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
