// Every function of the CUDA runtime, but for the few that are called constantly and cannot be
// wrong (see cmake/ApiLists.cmake).

#include <cuda_runtime_api.h>

#include "tables/cuda_objects.hpp"

constexpr cuguard::preload::Api kRuntime{cuguard::preload::Layer::runtime,
                                         cudaErrorInvalidResourceHandle, cudaErrorNotSupported,
                                         "cudaGetErrorName"};

#define CUGUARD_FUNCTION(symbol, ...) CUGUARD_EXPORT_TYPED(symbol, kRuntime, __VA_ARGS__)
#include "api/runtime.inc"

// What nvcc turns kernel<<<...>>>() into.
using Launch = cudaError_t(cudaKernel_t, dim3, dim3, void**, size_t, cudaStream_t);
CUGUARD_FUNCTION(__cudaLaunchKernel, Launch)
CUGUARD_FUNCTION(__cudaLaunchKernel_ptsz, Launch)
