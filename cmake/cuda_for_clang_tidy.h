// What nvcc declares by itself, so that clang-tidy can read the host side of CUDA programs.
#pragma once

#include <cuda_runtime.h>

#undef __global__
#undef __device__
#undef __managed__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __managed__ __attribute__((device))

extern const __device__ uint3 threadIdx, blockIdx, blockDim;
extern "C" int cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0,
                                 cudaStream_t stream = nullptr);
extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0,
                                                cudaStream_t stream = nullptr);
