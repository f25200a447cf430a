// cuguard's own calls to the driver, which go past the hooks.
#pragma once

#include <cuda.h>

#include <cstdint>

namespace cuguard::preload {

// A driver function that may be missing, with an older driver or with none.
template <class Type>
class DriverFunction {
 public:
  explicit DriverFunction(void* address = nullptr) : function_(reinterpret_cast<Type*>(address)) {}

  template <class... Arguments>
  CUresult operator()(Arguments... arguments) const {
    return function_ != nullptr ? function_(arguments...) : CUDA_ERROR_NOT_SUPPORTED;
  }

 private:
  Type* function_;
};

// cuda.h makes many of these names macros for their current versions, here and at their uses.
// clang-format off
#define CUGUARD_DRIVER_FUNCTIONS(X)                                                               \
  X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxPopCurrent) X(cuCtxPushCurrent) X(cuCtxRecordEvent) \
  X(cuCtxSynchronize) X(cuDeviceGetAttribute) X(cuDeviceGetMemPool) X(cuDevicePrimaryCtxGetState) \
  X(cuDevicePrimaryCtxRelease) X(cuDevicePrimaryCtxRetain) X(cuEventCreate) X(cuEventDestroy)     \
  X(cuEventQuery) X(cuFuncGetName) X(cuFuncGetParamInfo) X(cuGetErrorName)                        \
  X(cuGraphChildGraphNodeGetGraph) X(cuGraphGetNodes) X(cuGraphKernelNodeGetParams)               \
  X(cuGraphMemcpyNodeGetParams) X(cuGraphMemsetNodeGetParams) X(cuGraphNodeGetType)               \
  X(cuKernelGetName) X(cuKernelGetParamInfo) X(cuMemAddressFree) X(cuMemAddressReserve)           \
  X(cuMemFree) X(cuMemFreeHost) X(cuMemGetInfo) X(cuMemPoolGetAttribute) X(cuMemcpyDtoH)          \
  X(cuMemsetD8Async) X(cuPointerGetAttribute) X(cuStreamGetCtx) X(cuStreamIsCapturing)          \
  X(cuThreadExchangeStreamCaptureMode) X(cuMemGetAddressRange)
// clang-format on

struct Driver {
#define CUGUARD_MEMBER(name) DriverFunction<decltype(::name)> name;
  CUGUARD_DRIVER_FUNCTIONS(CUGUARD_MEMBER)
#undef CUGUARD_MEMBER
};

const Driver& driver();

// Zero if the thread has no context.
std::uint64_t current_context();
int current_device();
bool device_has(CUdevice_attribute attribute);

// The stream that the handle zero means for a call.
CUstream resolve_stream(CUstream stream, bool per_thread);

// Makes a context the thread's current one for a while.
class ContextScope {
 public:
  explicit ContextScope(std::uint64_t context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

  [[nodiscard]] bool is_entered() const { return is_entered_; }

 private:
  bool is_pushed_;
  bool is_entered_;
};

}  // namespace cuguard::preload
