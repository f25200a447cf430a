// Versions of driver functions that have successors, and that runtimes and older programs still
// ask for. Each line has the symbol, and a CUDA version for which the driver gives that one.
#pragma once

#include <cuda.h>

// clang-format off
// Those that no supported cuda.h declares, with their types.
#define CUGUARD_UNDECLARED_FUNCTIONS(X)                                                                      \
  X(cuDevicePrimaryCtxRelease, 7000,  CUresult(CUdevice))                                                    \
  X(cuDevicePrimaryCtxReset,   7000,  CUresult(CUdevice))                                                    \
  X(cuIpcOpenMemHandle,        7000,  CUresult(CUdeviceptr*, CUipcMemHandle, unsigned))                      \
  X(cuGraphInstantiate_v2,     11000, CUresult(CUgraphExec*, CUgraph, CUgraphNode*, char*, size_t))          \
  X(cuGetProcAddress,          11030, CUresult(const char*, void**, int, cuuint64_t))

#define CUGUARD_SUPERSEDED_FUNCTIONS(X) \
  CUGUARD_UNDECLARED_FUNCTIONS(X)       \
  X(cuStreamGetCaptureInfo_v2, 12000)   \
  X(cuCtxSynchronize,          12000)
// clang-format on
