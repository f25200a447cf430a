// Every function of the CUDA driver.

#include "tables/cuda_objects.hpp"

constexpr cuguard::preload::Api kDriver{cuguard::preload::Layer::driver, CUDA_ERROR_INVALID_HANDLE,
                                        CUDA_ERROR_NOT_SUPPORTED};

#define CUGUARD_FUNCTION(symbol, ...) CUGUARD_EXPORT_TYPED(symbol, kDriver, __VA_ARGS__)
#include "api/driver.inc"

// Versions that the headers no longer declare, and that runtimes and older programs use.
#undef cuDevicePrimaryCtxRelease
#undef cuDevicePrimaryCtxReset
#undef cuGetProcAddress
#undef cuIpcOpenMemHandle
CUGUARD_FUNCTION(cuDevicePrimaryCtxRelease, CUresult(CUdevice))
CUGUARD_FUNCTION(cuDevicePrimaryCtxReset, CUresult(CUdevice))
CUGUARD_FUNCTION(cuGetProcAddress, CUresult(const char*, void**, int, cuuint64_t))
CUGUARD_FUNCTION(cuGraphInstantiate_v2,
                 CUresult(CUgraphExec*, CUgraph, CUgraphNode*, char*, size_t))
CUGUARD_FUNCTION(cuIpcOpenMemHandle, CUresult(CUdeviceptr*, CUipcMemHandle, unsigned))
#if CUDA_VERSION >= 13000
CUGUARD_FUNCTION(cuStreamGetCaptureInfo_v2, CUresult(CUstream, CUstreamCaptureStatus*, cuuint64_t*,
                                                     CUgraph*, const CUgraphNode**, size_t*))
#endif
