// Versions of driver functions that have successors, and that runtimes and older programs still
// ask for. Each line has the symbol, and a CUDA version for which the driver gives that one.
#pragma once

#include <cuda.h>

// clang-format off
// Those that cuda.h no longer declares, with their types.
#define CUGUARD_UNDECLARED_FUNCTIONS(X)                                                                      \
  X(cuDevicePrimaryCtxRelease, 7000,  CUresult(CUdevice))                                                    \
  X(cuDevicePrimaryCtxReset,   7000,  CUresult(CUdevice))                                                    \
  X(cuIpcOpenMemHandle,        7000,  CUresult(CUdeviceptr*, CUipcMemHandle, unsigned))                      \
  X(cuGraphInstantiate_v2,     11000, CUresult(CUgraphExec*, CUgraph, CUgraphNode*, char*, size_t))          \
  X(cuGetProcAddress,          11030, CUresult(const char*, void**, int, cuuint64_t))                        \
  CUGUARD_SINCE_13(X(cuStreamGetCaptureInfo_v2, 12000,                                                       \
    CUresult(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**, size_t*)))

#define CUGUARD_SUPERSEDED_FUNCTIONS(X) CUGUARD_UNDECLARED_FUNCTIONS(X) X(cuCtxSynchronize, 12000)
// clang-format on

#if CUDA_VERSION >= 13000
#define CUGUARD_SINCE_13(...) __VA_ARGS__
#else
#define CUGUARD_SINCE_13(...)
#endif
