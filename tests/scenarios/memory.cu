// Allocating and freeing.

#include <sys/mman.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <thread>
#include <vector>

#include "scenario.hpp"

SCENARIO(every_kind_of_memory_leaks) {
  static std::array<char, 8192> buffer;
  void* p = nullptr;
  size_t pitch = 0;
  cudaPitchedPtr volume{};
  cudaMalloc(&p, 11);                                 // => leak bytes=11
  cudaMallocHost(&p, 22);                             // => leak bytes=22
  cudaMallocManaged(&p, 33);                          // => leak bytes=33
  cudaMallocAsync(&p, 44, nullptr);                   // => leak bytes=44
  cudaMallocPitch(&p, &pitch, 600, 3);                // => leak bytes=3072
  cudaMalloc3D(&volume, make_cudaExtent(8, 2, 2));    // => leak bytes=2048
  cudaHostRegister(buffer.data(), buffer.size(), 0);  // => leak bytes=8192
}

SCENARIO(every_kind_of_memory_released) {
  std::vector<char> buffer(8192);
  void* p = nullptr;
  size_t pitch = 0;
  CHECK(cudaMallocHost(&p, 22) == cudaSuccess && cudaFreeHost(p) == cudaSuccess);
  CHECK(cudaMallocManaged(&p, 33) == cudaSuccess && cudaFree(p) == cudaSuccess);
  CHECK(cudaMallocAsync(&p, 44, nullptr) == cudaSuccess && cudaFree(p) == cudaSuccess);
  CHECK(cudaMalloc(&p, 55) == cudaSuccess && cudaFreeAsync(p, nullptr) == cudaSuccess);
  CHECK(cudaMallocPitch(&p, &pitch, 600, 3) == cudaSuccess && cudaFree(p) == cudaSuccess);
  CHECK(cudaHostRegister(buffer.data(), buffer.size(), 0) == cudaSuccess);
  CHECK(cudaHostUnregister(buffer.data()) == cudaSuccess);
  CHECK(cudaMalloc(&p, 0) == cudaSuccess && cudaFree(p) == cudaSuccess);
  CHECK(cudaGetLastError() == cudaSuccess);
}

SCENARIO(leaks_at_one_line_are_one_finding) {
  for (int i = 1; i <= 40; ++i) {
    char* p = allocate(i);  // => leak count=20 bytes=400
    if (i % 2 == 0) cudaFree(p);
  }
}

SCENARIO(stale_free_spares_the_new_owner) {
  char* old = allocate(2048);  // => made
  cudaFree(old);               // => released
  char* fresh = allocate(2048);
  CHECK(cudaFree(old) == cudaErrorInvalidValue);  // => double-free
  CHECK(cudaGetLastError() == cudaErrorInvalidValue);
  CHECK(cudaMemset(fresh, 0, 2048) == cudaSuccess && cudaFree(fresh) == cudaSuccess);
}

SCENARIO(stale_free_of_a_block_too_large_to_hold) {
  char* old = allocate(size_t{1} << 30);  // => made
  cudaFree(old);                          // => released
  char* fresh = allocate(size_t{1} << 30);
  cudaFree(old);  // => double-free
  CHECK(cudaFree(fresh) == cudaSuccess);
}

SCENARIO(async_free_twice) {
  void* p = nullptr;
  cudaMallocAsync(&p, 64, nullptr);  // => made
  cudaFreeAsync(p, nullptr);         // => released
  cudaFreeAsync(p, nullptr);         // => double-free
}

SCENARIO(reset_then_free_and_reset_then_forget) {
  char* freed_later = allocate(64);  // => made
  allocate(32);                      // => leak bytes=32
  cudaDeviceReset();                 // => released
  cudaFree(freed_later);             // => double-free
}

SCENARIO(reset_with_blocks_in_quarantine) {
  for (int round = 0; round < 2; ++round) {
    cudaFree(allocate(4096));
    CHECK(cudaDeviceReset() == cudaSuccess);
  }
  CHECK(cudaFree(allocate(4096)) == cudaSuccess);
}

SCENARIO(wrong_free_then_right_free_is_one_bug) {
  char* p = allocate(64);
  cudaFreeHost(p);  // => mismatched-free
  CHECK(cudaFree(p) == cudaSuccess);
}

SCENARIO(heap_functions_on_cuda_memory) {
  void* pinned = nullptr;
  int* managed = nullptr;
  cudaMallocHost(&pinned, 64);
  cudaMallocManaged(&managed, 64);
  std::free(allocate(64));                      // => mismatched-free
  CHECK(std::realloc(pinned, 128) == nullptr);  // => mismatched-free
  delete managed;                               // => mismatched-free
}

SCENARIO(registered_memory_released_wrongly) {
  void* heap = std::malloc(4096);
  void* other = std::malloc(4096);
  cudaHostRegister(heap, 4096, 0);
  cudaFreeHost(heap);         // => mismatched-free
  cudaHostUnregister(other);  // => invalid-free
  cudaHostUnregister(heap);
  std::free(heap);
  std::free(other);
}

SCENARIO(registered_memory_freed_before_it_is_unregistered) {
  void* heap = std::malloc(4096);
  cudaHostRegister(heap, 4096, 0);  // => made
  std::free(heap);                  // => mismatched-free
}

SCENARIO(heap_neighbours_of_registered_memory) {
  std::vector<char> registered(256);
  cudaHostRegister(registered.data(), registered.size(), 0);
  for (int i = 0; i < 100; ++i) std::vector<char>(256).swap(*std::make_unique<std::vector<char>>());
  cudaHostUnregister(registered.data());
  void* mapped = mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cudaHostRegister(mapped, 4096, 0);
  munmap(static_cast<char*>(mapped) + 4096, 4096);
  cudaHostUnregister(mapped);
  munmap(mapped, 4096);
}

SCENARIO(addresses_that_cuda_did_not_return) {
  int local = 0;
  char* p = allocate(512);  // => made
  cudaFree(&local);         // => invalid-free
  cudaFree(p + 1);          // => invalid-free
  cudaFree(p);
}

SCENARIO(result_pointer_is_null_or_on_the_device) {
  char* p = allocate(64);
  cudaMallocHost(static_cast<void**>(nullptr), 8);  // => null-argument
  cudaMalloc(reinterpret_cast<void**>(p), 8);       // => null-argument
  cudaFree(p);
}

SCENARIO(out_of_memory_is_a_warning) {
  void* p = nullptr;
  CHECK(cudaMalloc(&p, size_t{1} << 45) == cudaErrorMemoryAllocation);  // => out-of-memory
}

SCENARIO(queries_see_neither_red_zones_nor_quarantine) {
  char* keep = allocate(1000);
  char* p = allocate(1000);
  CUdeviceptr base = 0;
  size_t size = 0;
  cudaPointerAttributes attributes{};
  CHECK(cuMemGetAddressRange(&base, &size, address_of(p + 999)) == CUDA_SUCCESS && size == 1000);
  CHECK(cuPointerGetAttribute(&size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, base) == CUDA_SUCCESS && size == 1000);
  CHECK(cudaPointerGetAttributes(&attributes, p + 1000) == cudaSuccess && attributes.type == cudaMemoryTypeUnregistered);
  cudaFree(p);
  CHECK(cudaPointerGetAttributes(&attributes, p) == cudaSuccess && attributes.type == cudaMemoryTypeUnregistered);
  CHECK(attributes.hostPointer == p);
  cudaFree(keep);
}

// Other processes on a real GPU change what is free, so only the simulated one is exact.
SIMULATED_SCENARIO(quarantine_counts_as_free_and_is_given_up) {
  size_t before = 0;
  size_t after = 0;
  size_t total = 0;
  cudaMemGetInfo(&before, &total);
  for (const size_t size : {100, 1 << 20, 3 << 20, 40 << 20, 100 << 20}) cudaFree(allocate(size));
  cudaMemGetInfo(&after, &total);
  CHECK(after == before);
  cudaFree(allocate(after));
}

SIMULATED_SCENARIO(blocks_on_two_devices) {
  char* first = allocate(256);
  CHECK(cudaSetDevice(1) == cudaSuccess);
  char* second = allocate(256);  // => made
  CHECK(cudaMemcpyPeer(second, 1, first, 0, 256) == cudaSuccess);
  cudaMemcpyPeer(second + 1, 1, first, 0, 256);  // => out-of-bounds
  cudaFree(second);
  cudaDeviceReset();
  CHECK(cudaMemset(first, 0, 256) == cudaSuccess && cudaFree(first) == cudaSuccess);
}

SCENARIO(threads_free_each_others_blocks) {
  std::vector<char*> blocks(64);
  for (char*& block : blocks) std::thread([&] { block = allocate(512); }).join();
  std::vector<std::thread> threads;
  threads.reserve(blocks.size());
  for (char* block : blocks) {
    threads.emplace_back([block] { CHECK(cudaFree(block) == cudaSuccess); });
  }
  for (std::thread& thread : threads) thread.join();
}

SCENARIO(driver_api_memory) {
  CUcontext context = nullptr;
  CUdeviceptr p = 0;
  CHECK(cuInit(0) == CUDA_SUCCESS && cuCtxCreate(&context, nullptr, 0, 0) == CUDA_SUCCESS);
  cuMemAlloc(&p, 10);          // => leak bytes=10
  cuMemAlloc(&p, 20);          // => made
  cuMemFree(p);                // => released
  cuMemFree(p);                // => double-free
  cuDeviceGet(nullptr, 1000);  // => api-error
  cuCtxDestroy(context);
}

SCENARIO(driver_function_that_was_looked_up) {
  cudaFree(nullptr);
  decltype(&cuMemAlloc) allocate_there = nullptr;
  CUdeviceptr p = 0;
  cuGetProcAddress("cuMemAlloc", reinterpret_cast<void**>(&allocate_there), 12000, 0, nullptr);
  allocate_there(&p, 10);  // => leak bytes=10
}

namespace {

struct Mapping {
  static constexpr size_t kSize = 2 << 20;
  CUmemAllocationProp properties{
      CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}, nullptr, {}};
  CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr base = 0;
};

}  // namespace

SCENARIO(virtual_memory_leaks) {
  cudaFree(nullptr);
  Mapping m;
  cuMemAddressReserve(&m.base, Mapping::kSize, 0, 0, 0);     // => leak count=1
  cuMemCreate(&m.handle, Mapping::kSize, &m.properties, 0);  // => leak bytes=2097152
  cuMemMap(m.base, Mapping::kSize, 0, m.handle, 0);          // => leak bytes=2097152
}

SCENARIO(virtual_memory_spans_mappings_and_is_misused_afterwards) {
  cudaFree(nullptr);
  Mapping m;
  cuMemAddressReserve(&m.base, 2 * Mapping::kSize, 0, 0, 0);
  for (const size_t offset : {size_t{0}, Mapping::kSize}) {
    cuMemCreate(&m.handle, Mapping::kSize, &m.properties, 0);
    cuMemMap(m.base + offset, Mapping::kSize, 0, m.handle, 0);
    cuMemRelease(m.handle);
  }
  cuMemSetAccess(m.base, 2 * Mapping::kSize, &m.access, 1);
  CHECK(cuMemsetD8(m.base, 0, 2 * Mapping::kSize) == CUDA_SUCCESS && cuCtxSynchronize() == CUDA_SUCCESS);
  cuMemUnmap(m.base, 2 * Mapping::kSize);  // => released
  cuMemsetD8(m.base, 0, 1);                // => use-after-free
  cuMemRelease(m.handle);                  // => double-free
  cuMemAddressFree(m.base, 2 * Mapping::kSize);
}
