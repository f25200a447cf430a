// The copy and memset family.

#include <array>

#include "scenario.hpp"

static __device__ int counters[16];
static std::array<char, 4096> host;

SCENARIO(copies_that_just_fit) {
  char* a = allocate(1000);
  char* b = allocate(1000);
  host.fill(7);
  CHECK(cudaMemcpy(a, host.data(), 1000, cudaMemcpyHostToDevice) == cudaSuccess);
  CHECK(cudaMemcpyAsync(b + 500, a, 500, cudaMemcpyDeviceToDevice) == cudaSuccess);
  CHECK(cudaMemcpy(b, b + 500, 500, cudaMemcpyDefault) == cudaSuccess);
  CHECK(cudaMemcpy(a, a, 1000, cudaMemcpyDeviceToDevice) == cudaSuccess);
  CHECK(cudaMemcpy2D(a, 300, host.data(), 100, 100, 4, cudaMemcpyHostToDevice) == cudaSuccess);
  CHECK(cudaMemcpy2D(a + 100, 300, a, 300, 100, 3, cudaMemcpyDeviceToDevice) == cudaSuccess);
  CHECK(cudaMemset(a + 999, 0, 1) == cudaSuccess && cudaMemset(a + 1000, 0, 0) == cudaSuccess);
  CHECK(cudaMemcpyToSymbol(counters, host.data(), 32, 32) == cudaSuccess);
  host.fill(0);
  CHECK(cudaMemcpy(host.data(), b, 1000, cudaMemcpyDeviceToHost) == cudaSuccess && host[999] == 7);
  cudaFree(a);
  cudaFree(b);
}

SCENARIO(copies_one_byte_too_far) {
  char* p = allocate(1000);                                                                  // => made
  CHECK(cudaMemcpy(p, host.data(), 1001, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);  // => out-of-bounds
  cudaMemcpyAsync(host.data(), p + 1, 1000, cudaMemcpyDeviceToHost);                         // => out-of-bounds
  cudaMemcpy(host.data(), p + 1000, 1, cudaMemcpyDefault);                                   // => out-of-bounds
  cudaMemcpy2DAsync(p + 1, 300, host.data(), 100, 100, 4, cudaMemcpyHostToDevice);           // => out-of-bounds
  cudaMemsetAsync(p, 0, 1001);                                                               // => out-of-bounds
  cudaMemset2D(p + 1, 300, 0, 100, 4);                                                       // => out-of-bounds
  cuMemsetD32(address_of(p), 0, 251);                                                        // => out-of-bounds
  cudaMemcpyToSymbol(counters, host.data(), 33, 32);                                         // => out-of-bounds
  cudaMemcpyFromSymbolAsync(host.data(), counters, 65, 0, cudaMemcpyDefault);                // => out-of-bounds
  cudaFree(p);
}

SCENARIO(volume_copy_one_slice_too_deep) {
  cudaMemcpy3DParms copy{};
  cudaMalloc3D(&copy.dstPtr, make_cudaExtent(16, 4, 3));  // => made
  copy.srcPtr = make_cudaPitchedPtr(host.data(), 16, 16, 4);
  copy.kind = cudaMemcpyHostToDevice;
  copy.extent = make_cudaExtent(16, 4, 3);
  CHECK(cudaMemcpy3D(&copy) == cudaSuccess);
  copy.dstPos.z = 1;
  cudaMemcpy3D(&copy);  // => out-of-bounds
  cudaFree(copy.dstPtr.ptr);
}

SCENARIO(copies_in_the_wrong_direction) {
  char* a = allocate(64);
  char* b = allocate(64);
  cudaMemcpy(host.data(), a, 64, cudaMemcpyHostToDevice);               // => copy-direction
  cudaMemcpyAsync(a, host.data(), 64, cudaMemcpyDeviceToDevice);        // => copy-direction
  cudaMemcpy(a, b, 64, cudaMemcpyHostToDevice);                         // => copy-direction
  cudaMemcpy2D(a, 16, host.data(), 16, 16, 4, cudaMemcpyDeviceToHost);  // => copy-direction
  cudaFree(a);
  cudaFree(b);
}

SCENARIO(pinned_and_managed_memory_fit_either_side) {
  void* pinned = nullptr;
  void* managed = nullptr;
  cudaMallocHost(&pinned, 64);
  cudaMallocManaged(&managed, 64);
  for (const cudaMemcpyKind kind :
       {cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice}) {
    CHECK(cudaMemcpy(managed, pinned, 64, kind) == cudaSuccess);
  }
  cudaFreeHost(pinned);
  cudaFree(managed);
}

SCENARIO(copies_with_null_stale_and_host_memory) {
  char* p = allocate(64);                                         // => made
  cudaMemcpy(p, nullptr, 8, cudaMemcpyHostToDevice);              // => null-argument
  cudaMemset(nullptr, 0, 8);                                      // => null-argument
  cudaMemset(host.data(), 0, 8);                                  // => host-pointer
  cudaMemcpy(p, p + 7, 8, cudaMemcpyDeviceToDevice);              // => copy-overlap
  cudaMemcpy(p, host.data(), 8, static_cast<cudaMemcpyKind>(7));  // => api-error
  cudaFree(p);                                                    // => released
  CHECK(cudaMemset(p + 8, 0, 8) == cudaErrorInvalidValue);        // => use-after-free
}

SCENARIO(cpu_writes_to_device_memory) {
  volatile char* p = allocate(64);  // => made
  p[5] = 1;                         // => device-pointer-on-host
}
