// The simulated driver: reserved addresses, and the memory that is mapped at them.

#include <sys/mman.h>

#include <algorithm>
#include <bit>

#include "sim/state.hpp"

using namespace cuguard::sim;

namespace {

// Its bytes go wherever it is mapped, and outlive it there.
struct MemoryHandle : Object {
  void release(State& /*state*/) override { munmap(bytes, size); }

  void* bytes = nullptr;
  std::size_t size = 0;
  CUmemAllocationProp properties{};
};

}  // namespace

CUresult cuMemGetAllocationGranularity(size_t* granularity,
                                       const CUmemAllocationProp* /*properties*/,
                                       CUmemAllocationGranularity_flags /*option*/) {
  return answer(granularity, kPage);
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long /*flags*/) {
  return with(Needs::driver, [&](State& state) {
    if (size == 0 || size % kPage != 0) return CUDA_ERROR_INVALID_VALUE;
    if (alignment != 0 && !std::has_single_bit(alignment)) return CUDA_ERROR_INVALID_VALUE;
    *address = state.device_arena.reserve(size, hint, std::max(alignment, kPage));
    if (*address == 0) return CUDA_ERROR_OUT_OF_MEMORY;
    state.reservations[*address] = size;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size) {
  return with(Needs::driver, [&](State& state) {
    const auto reservation = state.reservations.find(address);
    if (reservation == state.reservations.end() || reservation->second != size) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    state.reservations.erase(reservation);
    state.device_arena.unreserve(address, size);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size,
                     const CUmemAllocationProp* properties, unsigned long long /*flags*/) {
  return with(Needs::driver, [&](State& state) {
    if (size == 0 || size % kPage != 0 || properties == nullptr) return CUDA_ERROR_INVALID_VALUE;
    if (size > kDeviceBytes) return CUDA_ERROR_OUT_OF_MEMORY;
    void* bytes = mmap(nullptr, size, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
    auto& memory = state.create<MemoryHandle>(handle, nullptr);
    memory.bytes = bytes;
    memory.size = size;
    memory.properties = *properties;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return destroy_object<MemoryHandle>(Needs::driver, handle);
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties,
                                                CUmemGenericAllocationHandle handle) {
  return with_object<MemoryHandle>(
      handle, [&](State&, MemoryHandle& memory) { return answer(properties, memory.properties); });
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t /*offset*/,
                  CUmemGenericAllocationHandle handle, unsigned long long /*flags*/) {
  return with_object<MemoryHandle>(handle, [&](State& state, MemoryHandle& memory) {
    if (size == 0 || size > memory.size || address % kPage != 0 ||
        !state.device_arena.contains(address) || state.find(address) != nullptr ||
        state.find(address + size - 1) != nullptr) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    // From a size of zero, this makes a second view of the same pages.
    mremap(memory.bytes, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, state.bytes_at(address));
    state.device_arena.back(address, size);
    state.allocations[address] = {address, size, Memory::mapping, nullptr,
                                  memory.properties.location.id};
    return CUDA_SUCCESS;
  });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
  return with(Needs::driver, [&](State& state) {
    for (const CUdeviceptr end = address + size; address < end;) {
      const Allocation* mapping = state.find(address);
      if (mapping == nullptr || mapping->memory != Memory::mapping) return CUDA_ERROR_INVALID_VALUE;
      std::ignore = mmap(state.bytes_at(mapping->address), mapping->size, PROT_NONE,
                         MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      address += mapping->size;
      state.free(*mapping);
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t /*size*/, const CUmemAccessDesc* /*access*/,
                        size_t /*count*/) {
  return with_allocation(address, [](Allocation&) { return CUDA_SUCCESS; });
}

CUresult cuMemGetAccess(unsigned long long* flags, const CUmemLocation* /*place*/,
                        CUdeviceptr address) {
  return with_allocation(
      address, [&](Allocation&) { return answer(flags, CU_MEM_ACCESS_FLAGS_PROT_READWRITE); });
}
