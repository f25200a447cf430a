// The driver's functions that cuguard calls for itself.
#pragma once

#include "toolkit/driver.hpp"

namespace cuguard::driver {

// A driver function that may be missing, with an older driver or with none.
template <class Type>
class EntryPoint {
 public:
  constexpr EntryPoint() = default;
  explicit EntryPoint(void* address) : function_(reinterpret_cast<Type*>(address)) {}

  explicit operator bool() const { return function_ != nullptr; }

  template <class... Arguments>
  CUresult operator()(Arguments... arguments) const {
    return function_ != nullptr ? function_(arguments...) : CUDA_ERROR_NOT_SUPPORTED;
  }

 private:
  Type* function_ = nullptr;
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
  X(cuThreadExchangeStreamCaptureMode) X(cuMemGetAddressRange) X(cuCtxFromGreenCtx)               \
  X(cuEventRecord) X(cuFuncGetModule) X(cuGraphMemAllocNodeGetParams)                             \
  X(cuGraphMemFreeNodeGetParams) X(cuKernelGetLibrary) X(cuLogsRegisterCallback)                  \
  X(cuMemFreeAsync) X(cuMemcpyDtoHAsync) X(cuStreamCreate) X(cuStreamDestroy)                     \
  X(cuStreamSynchronize) X(cuFuncGetAttribute) X(cuFuncSetAttribute) X(cuGraphClone)              \
  X(cuGraphDestroy) X(cuGraphExecChildGraphNodeSetParams) X(cuGraphExecKernelNodeSetParams)       \
  X(cuGraphExecUpdate) X(cuGraphKernelNodeSetParams) X(cuKernelGetFunction)                       \
  X(cuMemHostGetDevicePointer) X(cuMemHostRegister) X(cuMemsetD32Async) X(cuModuleGetFunction)    \
  X(cuModuleGetGlobal) X(cuModuleLoadDataEx) X(cuModuleUnload) X(cuGraphGetEdges)                 \
  X(cuStreamGetCaptureInfo) X(cuStreamGetFlags) X(cuDeviceGetUuid)                               \
  X(cuCoredumpGetAttributeGlobal) X(cuCoredumpSetAttribute) X(cuCoredumpSetAttributeGlobal)      \
  X(cuStreamWriteValue32) X(cuGraphKernelNodeGetAttribute)
// clang-format on

struct EntryPoints {
#define CUGUARD_MEMBER(name) EntryPoint<decltype(::name)> name;
  CUGUARD_DRIVER_FUNCTIONS(CUGUARD_MEMBER)
#undef CUGUARD_MEMBER
};

// All are missing until the program has loaded the driver.
const EntryPoints& entry_points();

}  // namespace cuguard::driver
