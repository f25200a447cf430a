// What nvcc declares for device code, for the linter, which reads CUDA as plain C++.
#pragma once

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

long long clock64();
// NOLINTBEGIN(readability-identifier-naming)
void __syncthreads();
template <class T>
T __ldg(const T* address);
template <class T>
T atomicAdd(T* address, T value);
// NOLINTEND(readability-identifier-naming)
