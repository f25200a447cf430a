// The runtime's API as CUDA 13.0 declares it; see driver.hpp. This must come before any other
// header that includes the runtime's.
#pragma once

#include "toolkit/driver.hpp"

#if CUDA_VERSION >= 13000
#include <cuda_runtime_api.h>
#else

// NOLINTBEGIN(readability-identifier-naming)

// CUDA 13 gave these names to what had been their second versions.
#define cudaGraphAddDependencies cudaGraphAddDependencies_cuda12
#define cudaGraphAddNode cudaGraphAddNode_cuda12
#define cudaGraphGetEdges cudaGraphGetEdges_cuda12
#define cudaGraphNodeGetDependencies cudaGraphNodeGetDependencies_cuda12
#define cudaGraphNodeGetDependentNodes cudaGraphNodeGetDependentNodes_cuda12
#define cudaGraphRemoveDependencies cudaGraphRemoveDependencies_cuda12
#define cudaMemAdvise cudaMemAdvise_cuda12
#define cudaMemPrefetchAsync cudaMemPrefetchAsync_cuda12
#define cudaStreamUpdateCaptureDependencies cudaStreamUpdateCaptureDependencies_cuda12
#include <cuda_runtime_api.h>
#undef cudaGraphAddDependencies
#undef cudaGraphAddNode
#undef cudaGraphGetEdges
#undef cudaGraphNodeGetDependencies
#undef cudaGraphNodeGetDependentNodes
#undef cudaGraphRemoveDependencies
#undef cudaMemAdvise
#undef cudaMemPrefetchAsync
#undef cudaStreamUpdateCaptureDependencies
#undef cudaGetDeviceProperties
#undef cudaStreamGetCaptureInfo

extern "C" {

decltype(cudaGraphAddDependencies_v2) cudaGraphAddDependencies;
decltype(cudaGraphAddNode_v2) cudaGraphAddNode;
decltype(cudaGraphGetEdges_v2) cudaGraphGetEdges;
decltype(cudaGraphNodeGetDependencies_v2) cudaGraphNodeGetDependencies;
decltype(cudaGraphNodeGetDependentNodes_v2) cudaGraphNodeGetDependentNodes;
decltype(cudaGraphRemoveDependencies_v2) cudaGraphRemoveDependencies;
decltype(cudaMemAdvise_v2) cudaMemAdvise;
decltype(cudaMemPrefetchAsync_v2) cudaMemPrefetchAsync;
decltype(cudaStreamUpdateCaptureDependencies_v2) cudaStreamUpdateCaptureDependencies;
decltype(cudaGetDeviceProperties_v2) cudaGetDeviceProperties;
decltype(cudaStreamGetCaptureInfo_v3) cudaStreamGetCaptureInfo;

#if CUDA_VERSION < 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char*, void**, unsigned, unsigned long long,
                                             cudaDriverEntryPointQueryResult*);
#endif

#if CUDA_VERSION < 12080
using cudaLibrary_t = CUlibrary;
enum cudaJitOption : int;
enum cudaLibraryOption : int;
cudaError_t cudaLibraryLoadData(cudaLibrary_t*, const void*, cudaJitOption*, void**, unsigned,
                                cudaLibraryOption*, void**, unsigned);
cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t*, const char*, cudaJitOption*, void**, unsigned,
                                    cudaLibraryOption*, void**, unsigned);
cudaError_t cudaLibraryUnload(cudaLibrary_t);
cudaError_t cudaLibraryGetKernel(cudaKernel_t*, cudaLibrary_t, const char*);
cudaError_t cudaLibraryGetGlobal(void**, size_t*, cudaLibrary_t, const char*);
cudaError_t cudaLibraryGetManaged(void**, size_t*, cudaLibrary_t, const char*);
cudaError_t cudaLibraryGetKernelCount(unsigned*, cudaLibrary_t);
cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t*, unsigned, cudaLibrary_t);
cudaError_t cudaStreamGetDevice(cudaStream_t, int*);
cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t, cudaFuncAttribute, int, int);
#endif

}  // extern "C"

// NOLINTEND(readability-identifier-naming)
#endif
