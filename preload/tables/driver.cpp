// Every function of the CUDA driver.

#include "tables/cuda_objects.hpp"
#include "tables/superseded.hpp"

constexpr cuguard::preload::Api kDriver{cuguard::preload::Layer::driver, CUDA_ERROR_INVALID_HANDLE,
                                        CUDA_ERROR_NOT_SUPPORTED};

#define CUGUARD_FUNCTION(symbol, ...) CUGUARD_EXPORT_TYPED(symbol, kDriver, __VA_ARGS__)
#include "api/driver.inc"

// cuda.h makes these names macros for their successors.
#undef cuDevicePrimaryCtxRelease
#undef cuDevicePrimaryCtxReset
#undef cuGetProcAddress
#undef cuIpcOpenMemHandle
#define CUGUARD_UNDECLARED(symbol, version, ...) CUGUARD_FUNCTION(symbol, __VA_ARGS__)
CUGUARD_UNDECLARED_FUNCTIONS(CUGUARD_UNDECLARED)
#if CUDA_VERSION >= 13000  // Earlier headers declare it.
CUGUARD_FUNCTION(cuStreamGetCaptureInfo_v2, CUresult(CUstream, CUstreamCaptureStatus*, cuuint64_t*,
                                                     CUgraph*, const CUgraphNode**, size_t*))
#endif
