// The objects of the CUDA driver and runtime, which share their handles.
#pragma once

#include <cuda.h>
#include <driver_types.h>

#include "intercept/function.hpp"

// clang-format off
CUGUARD_OBJECT(CUstream, .name = "stream", .release = "cudaStreamDestroy",
               .driver_release = "cuStreamDestroy", .dies_with_context = true)
CUGUARD_OBJECT(CUevent, .name = "event", .release = "cudaEventDestroy",
               .driver_release = "cuEventDestroy", .dies_with_context = true)
CUGUARD_OBJECT(CUarray, .name = "array", .release = "cudaFreeArray",
               .driver_release = "cuArrayDestroy", .space = cuguard::Space::array, .dies_with_context = true)
CUGUARD_OBJECT(CUmipmappedArray, .name = "mipmapped array", .release = "cudaFreeMipmappedArray",
               .driver_release = "cuMipmappedArrayDestroy", .space = cuguard::Space::array, .dies_with_context = true)
CUGUARD_OBJECT(CUgraph, .name = "graph", .release = "cudaGraphDestroy",
               .driver_release = "cuGraphDestroy")
CUGUARD_OBJECT(CUgraphExec, .name = "executable graph", .release = "cudaGraphExecDestroy",
               .driver_release = "cuGraphExecDestroy")
CUGUARD_OBJECT(CUmemoryPool, .name = "memory pool", .release = "cudaMemPoolDestroy",
               .driver_release = "cuMemPoolDestroy")

namespace cuguard::preload {

template <> inline constexpr const Resource* kResourceOf<cudaArray_t> = &k_CUarray;
template <> inline constexpr const Resource* kResourceOf<cudaMipmappedArray_t> = &k_CUmipmappedArray;

// These handles are plain integers, so their functions are hooked by name.
inline constexpr Resource kTexture{.name = "texture object", .release = "cudaDestroyTextureObject",
    .driver_release = "cuTexObjectDestroy", .dies_with_context = true, .is_numbered = true};
inline constexpr Resource kSurface{.name = "surface object", .release = "cudaDestroySurfaceObject",
    .driver_release = "cuSurfObjectDestroy", .dies_with_context = true, .is_numbered = true};
inline constexpr Resource kMemoryHandle{.name = "virtual-memory handle", .release = "cuMemRelease",
    .is_numbered = true};
inline constexpr Resource kAddressRange{.name = "address reservation", .release = "cuMemAddressFree",
    .is_numbered = true};
// clang-format on

}  // namespace cuguard::preload
