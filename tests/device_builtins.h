// What only nvcc declares, for the linter, which reads CUDA as plain C++.
#pragma once

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

// The C++ library uses this name too, so it is read before the name becomes a macro.
#include <memory>

long long clock64();
// NOLINTBEGIN(readability-identifier-naming)
void __syncthreads();
int __syncthreads_and(int predicate);
int __syncthreads_count(int predicate);
void __syncwarp(unsigned lanes = ~0U);
void __threadfence();
void __trap();
unsigned __ballot_sync(unsigned lanes, int predicate);
template <class T>
T __shfl_xor_sync(unsigned lanes, T value, int distance);
template <class T>
T atomicCAS(T* address, T expected, T value);
template <class T>
T atomicExch(T* address, T value);
template <class T>
T __ldg(const T* address);
template <class T, class Value>
T atomicAdd(T* address, Value value);
#define __noinline__
#define __launch_bounds__(threads)
// Other threads write a shared array, so the analyzer must not take it for an unset local.
#undef __shared__
#define __shared__ thread_local
// NOLINTEND(readability-identifier-naming)

template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, size_t bytes, size_t offset = 0);
template <class T>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, T* kernel);
template <class T>
cudaError_t cudaFuncSetAttribute(T* kernel, cudaFuncAttribute attribute, int value);
