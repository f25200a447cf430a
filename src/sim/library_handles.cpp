// The handles of the vendor libraries. The functions are declared here by their shape alone, so
// that a library's headers are not needed.

#include <atomic>

#include "sim/runtime.hpp"

// Not in the unnamed namespace: that would keep the functions that take it from being exported.
struct Handle {
  cudaStream_t stream = nullptr;
  CUdeviceptr memory = 0;
};

namespace {

constexpr int kNotInitialized = 1;

// Like the real ones, a handle holds device memory of its own.
int create(Handle** handle, std::size_t bytes) {
  Handle made;
  if (handle == nullptr || cuguard::sim::enter_runtime() != CUDA_SUCCESS) return kNotInitialized;
  if (bytes != 0 && cuMemAlloc(&made.memory, bytes) != CUDA_SUCCESS) return kNotInitialized;
  *handle = new Handle(made);
  return 0;
}

int destroy(Handle* handle) {
  if (handle != nullptr && handle->memory != 0) cuMemFree(handle->memory);
  delete handle;
  return 0;
}

int create_plan(int* plan) {
  static constinit std::atomic<int> plans = 0;
  *plan = ++plans;
  return cuguard::sim::enter_runtime() == CUDA_SUCCESS ? 0 : kNotInitialized;
}

}  // namespace

#define CUGUARD_HANDLE(create_name, destroy_name, bytes)             \
  int create_name(Handle** handle) { return create(handle, bytes); } \
  int destroy_name(Handle* handle) { return destroy(handle); }

#define CUGUARD_STREAM(set_name, get_name)             \
  int set_name(Handle* handle, cudaStream_t stream) {  \
    handle->stream = stream;                           \
    return 0;                                          \
  }                                                    \
  int get_name(Handle* handle, cudaStream_t* stream) { \
    *stream = handle->stream;                          \
    return 0;                                          \
  }

extern "C" {
CUGUARD_HANDLE(cudnnCreate, cudnnDestroy, 25'352)
CUGUARD_HANDLE(cublasCreate_v2, cublasDestroy_v2, 67'240'960)
CUGUARD_HANDLE(cublasLtCreate, cublasLtDestroy, 0)
CUGUARD_HANDLE(curandCreateGenerator, curandDestroyGenerator, 0)
CUGUARD_HANDLE(cusparseCreate, cusparseDestroy, 0)
CUGUARD_HANDLE(cusolverDnCreate, cusolverDnDestroy, 0)
CUGUARD_HANDLE(cusolverSpCreate, cusolverSpDestroy, 0)
CUGUARD_HANDLE(cusolverRfCreate, cusolverRfDestroy, 0)

CUGUARD_STREAM(cudnnSetStream, cudnnGetStream)
CUGUARD_STREAM(cublasSetStream_v2, cublasGetStream_v2)
CUGUARD_STREAM(cusparseSetStream, cusparseGetStream)
CUGUARD_STREAM(cusolverDnSetStream, cusolverDnGetStream)

int curandCreateGeneratorHost(Handle** handle) { return create(handle, 0); }
int cufftCreate(int* plan) { return create_plan(plan); }
int cufftPlan1d(int* plan) { return create_plan(plan); }
int cufftPlan2d(int* plan) { return create_plan(plan); }
int cufftPlan3d(int* plan) { return create_plan(plan); }
int cufftPlanMany(int* plan) { return create_plan(plan); }
}
