// What the functions of the simulated runtime share.
#pragma once

#include <cstddef>

#include "sim/address.hpp"
#include "toolkit/runtime.hpp"

namespace cuguard::sim {

// Starts the driver and the thread's context, as a runtime does before any call.
CUresult enter_runtime();

// Keeps an error for cudaGetLastError. The two APIs number their errors alike.
cudaError_t remember(int status);

template <class Body>
cudaError_t run(Body body) {
  const CUresult status = enter_runtime();
  return remember(status != CUDA_SUCCESS ? static_cast<int>(status) : static_cast<int>(body()));
}

inline CUdeviceptr* result_at(void** pointer) { return reinterpret_cast<CUdeviceptr*>(pointer); }

// Zero if `symbol` is no device variable.
CUdeviceptr find_variable(const void* symbol, std::size_t& size);

// Null if `function` is no kernel.
CUfunction find_kernel(const void* function);
// The other way round.
const void* host_function_of(CUfunction kernel);

// As CUDA 11's runtime does, through no public function of the driver's.
CUresult load_unseen(CUmodule* module, const void* image);

// So that their variables start afresh.
void unload_modules(int device);

// Fills in cudaDeviceProp as that major release lays it out.
CUresult describe_device(void* properties, int device, int release);

CUDA_MEMCPY3D shape_of(const cudaMemcpy3DParms& parameters);
CUDA_MEMCPY3D shape_of(void* destination, const void* source, std::size_t size,
                       cudaMemcpyKind kind);

}  // namespace cuguard::sim

// Defines a runtime function as one call of the driver.
#define CUGUARD_FORWARD(function, parameters, driver_call) \
  cudaError_t function parameters {                        \
    return cuguard::sim::run([&] { return driver_call; }); \
  }

// Defines one that has no effect here, such as a hint.
#define CUGUARD_NO_EFFECT(function, parameters) CUGUARD_FORWARD(function, parameters, cudaSuccess)
