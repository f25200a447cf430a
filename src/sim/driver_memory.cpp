// The simulated driver: allocating memory, and asking about it.

#include <cstring>

#include "sim/state.hpp"
#include "text/bytes.hpp"

using namespace cuguard::sim;

namespace {

constexpr std::size_t kIpcSizeOffset = 16;

struct Pool : Object {};

struct MemoryHandle : Object {};

CUresult allocate(void* result, std::size_t size, Memory memory) {
  return with_context([&](State& state) {
    return state.allocate(size, memory, static_cast<CUdeviceptr*>(result));
  });
}

CUresult free_in(State& state, CUdeviceptr address, std::initializer_list<Memory> accepted,
                 CUresult otherwise) {
  const Allocation* allocation = state.find(address);
  for (const Memory memory : accepted) {
    if (allocation == nullptr || allocation->address != address || allocation->memory != memory) {
      continue;
    }
    // A graph's memory comes back at each launch.
    if (memory != Memory::graph) state.free(*allocation);
    return CUDA_SUCCESS;
  }
  return address == 0 ? CUDA_SUCCESS : otherwise;
}

CUresult release(CUdeviceptr address, std::initializer_list<Memory> accepted,
                 CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  return with_context([&](State& state) { return free_in(state, address, accepted, otherwise); });
}

CUresult allocate_async(CUdeviceptr* address, std::size_t size, CUstream handle) {
  return with_context([&](State& state) {
    const Stream* stream = state.stream(handle);
    if (stream == nullptr) return CUDA_ERROR_INVALID_HANDLE;
    if (size == 0) return answer(address, 0);
    const CUresult status =
        state.allocate(size, stream->capture != nullptr ? Memory::graph : Memory::pool, address);
    return status == CUDA_SUCCESS
               ? state.enqueue(handle, {.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC, .block = *address})
               : status;
  });
}

CUresult with_allocation(CUdeviceptr address, const std::function<CUresult(Allocation&)>& body) {
  return with(Needs::driver, [&](State& state) {
    Allocation* allocation = state.find(address);
    return allocation != nullptr ? body(*allocation) : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult check_managed_range(CUdeviceptr address, std::size_t size) {
  return with_allocation(address, [&](Allocation& block) {
    const bool fits = block.is_managed() && size <= block.address + block.size - address;
    return fits ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  });
}

// `allocation` is null for memory that the driver does not know.
CUresult read_attribute(void* data, CUpointer_attribute attribute, CUdeviceptr address,
                        const Allocation* allocation) {
  const Allocation known = allocation != nullptr ? *allocation : Allocation{};
  const bool is_device = known.is_on_device() || known.is_managed();
  auto* word = static_cast<std::uint64_t*>(data);
  auto* number = static_cast<int*>(data);
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return answer(number, allocation == nullptr ? 0 : 1 + static_cast<int>(is_device));
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return answer(number, known.is_managed());
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return answer(number, allocation != nullptr ? known.device : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return answer(static_cast<CUcontext*>(data), known.context);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return answer(word, allocation != nullptr ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return answer(word, allocation != nullptr && known.is_on_device() ? 0 : address);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return answer(word, known.address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return answer(word, known.size);
    default:
      return CUDA_ERROR_NOT_SUPPORTED;
  }
}

CUresult default_pool(CUmemoryPool* pool) {
  return with(Needs::driver, [&](State& state) {
    static CUmemoryPool shared = nullptr;
    if (shared == nullptr) state.create<Pool>(&shared, nullptr);
    return answer(pool, shared);
  });
}

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  return allocate(address, size, Memory::device);
}
CUresult cuMemAllocHost(void** address, size_t size) {
  return allocate(address, size, Memory::pinned);
}

CUresult cuMemHostAlloc(void** address, size_t size, unsigned /*flags*/) {
  return allocate(address, size, Memory::pinned);
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned /*flags*/) {
  return allocate(address, size, Memory::managed);
}

CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                         unsigned /*element*/) {
  const std::size_t rounded = cuguard::round_up(width, 512);
  answer(pitch, rounded);
  return allocate(address, rounded * height, Memory::device);
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream stream) {
  return allocate_async(address, size, stream);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t size, CUmemoryPool /*pool*/,
                                 CUstream stream) {
  return allocate_async(address, size, stream);
}

CUresult cuMemFree(CUdeviceptr address) {
  return release(address, {Memory::device, Memory::managed, Memory::pool, Memory::graph});
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return with_context([&](State& state) {
    const CUresult status =
        state.enqueue(stream, {.type = CU_GRAPH_NODE_TYPE_MEM_FREE, .block = address});
    if (status != CUDA_SUCCESS) return status;
    return free_in(state, address, {Memory::device, Memory::pool, Memory::graph},
                   CUDA_ERROR_INVALID_VALUE);
  });
}

CUresult cuMemFreeHost(void* address) { return release(address_of(address), {Memory::pinned}); }

CUresult cuMemHostRegister(void* pointer, size_t size, unsigned /*flags*/) {
  return with_context([&](State& state) {
    const CUdeviceptr address = address_of(pointer);
    if (address == 0 || size == 0) return CUDA_ERROR_INVALID_VALUE;
    if (state.find(address) != nullptr || state.find(address + size - 1) != nullptr) {
      return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    }
    state.allocations[address] = {address, size, Memory::registered, current_context(),
                                  current_context()->device};
    return CUDA_SUCCESS;
  });
}

CUresult cuMemHostUnregister(void* address) {
  return release(address_of(address), {Memory::registered}, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* result, void* pointer, unsigned /*flags*/) {
  return with_allocation(address_of(pointer), [&](Allocation& allocation) {
    return allocation.is_on_device() ? CUDA_ERROR_INVALID_VALUE
                                     : answer(result, address_of(pointer));
  });
}

CUresult cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise /*advice*/,
                     CUmemLocation /*place*/) {
  return check_managed_range(address, size);
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t size, CUmemLocation /*place*/,
                            unsigned /*flags*/, CUstream /*stream*/) {
  return check_managed_range(address, size);
}

CUresult cuStreamAttachMemAsync(CUstream /*stream*/, CUdeviceptr address, size_t size,
                                unsigned /*flags*/) {
  return with_allocation(address, [&](Allocation& block) {
    const bool is_whole = block.address == address && (size == 0 || size == block.size);
    return block.is_managed() && is_whole ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuMemGetInfo(size_t* available, size_t* total) {
  return with_context([&](State& state) {
    answer(available, kDeviceBytes - state.used_bytes[current_context()->device]);
    answer(total, kDeviceBytes);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* size, CUdeviceptr address) {
  const CUresult status = with_allocation(address, [&](Allocation& allocation) {
    answer(base, allocation.address);
    answer(size, allocation.size);
    return CUDA_SUCCESS;
  });
  return status == CUDA_ERROR_INVALID_VALUE ? CUDA_ERROR_NOT_FOUND : status;
}

CUresult cuPointerGetAttribute(void* data, CUpointer_attribute attribute, CUdeviceptr address) {
  return with_allocation(
      address, [&](Allocation& known) { return read_attribute(data, attribute, address, &known); });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** data,
                                CUdeviceptr address) {
  return with(Needs::driver, [&](State& state) {
    CUresult status = CUDA_SUCCESS;
    for (unsigned i = 0; i < count && status == CUDA_SUCCESS; ++i) {
      status = read_attribute(data[i], attributes[i], address, state.find(address));
    }
    return status;
  });
}

// Processes share no memory here: opening a handle gives zeroed memory of the exported size.
CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return with_allocation(address, [&](Allocation& allocation) {
    *handle = {};
    std::memcpy(&handle->reserved[kIpcSizeOffset], &allocation.size, sizeof allocation.size);
    return allocation.memory == Memory::device ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle, unsigned /*flags*/) {
  std::uint64_t size = 0;
  std::memcpy(&size, &handle.reserved[kIpcSizeOffset], sizeof size);
  return allocate(address, size, Memory::imported);
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) { return release(address, {Memory::imported}); }

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice /*device*/) {
  return default_pool(pool);
}
CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice /*device*/) { return default_pool(pool); }

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* /*properties*/) {
  return with(Needs::driver, [&](State& state) {
    state.create<Pool>(pool, nullptr);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return with(Needs::driver, [&](State& state) { return state.destroy<Pool>(pool); });
}

// All pools count as one, which reserves 32 MiB at a time.
CUresult cuMemPoolGetAttribute(CUmemoryPool /*pool*/, CUmemPool_attribute attribute, void* value) {
  return with(Needs::driver, [&](State& state) {
    std::uint64_t used = 0;
    for (const auto& [address, allocation] : state.allocations) {
      used += allocation.memory == Memory::pool ? allocation.size : 0;
    }
    auto* bytes = static_cast<std::uint64_t*>(value);
    if (attribute == CU_MEMPOOL_ATTR_USED_MEM_CURRENT) return answer(bytes, used);
    if (attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) {
      return answer(bytes, cuguard::round_up(used, 16 * kPage));
    }
    return CUDA_ERROR_NOT_SUPPORTED;
  });
}

CUresult cuMemGetAllocationGranularity(size_t* granularity,
                                       const CUmemAllocationProp* /*properties*/,
                                       CUmemAllocationGranularity_flags /*option*/) {
  return answer(granularity, kPage);
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t /*alignment*/,
                             CUdeviceptr hint, unsigned long long /*flags*/) {
  return with(Needs::driver, [&](State& state) {
    if (size == 0 || size % kPage != 0) return CUDA_ERROR_INVALID_VALUE;
    *address = state.device_arena.reserve(size, hint);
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
                     const CUmemAllocationProp* /*properties*/, unsigned long long /*flags*/) {
  return with(Needs::driver, [&](State& state) {
    if (size == 0 || size % kPage != 0) return CUDA_ERROR_INVALID_VALUE;
    if (size > kDeviceBytes) return CUDA_ERROR_OUT_OF_MEMORY;
    state.create<MemoryHandle>(handle, nullptr);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return with(Needs::driver, [&](State& state) { return state.destroy<MemoryHandle>(handle); });
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t /*offset*/,
                  CUmemGenericAllocationHandle handle, unsigned long long /*flags*/) {
  return with(Needs::driver, [&](State& state) {
    if (state.get<MemoryHandle>(handle) == nullptr || !state.device_arena.contains(address) ||
        state.find(address) != nullptr) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    state.device_arena.back(address, size);
    state.allocations[address] = {address, size, Memory::mapping};
    return CUDA_SUCCESS;
  });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
  return with(Needs::driver, [&](State& state) {
    for (const CUdeviceptr end = address + size; address < end;) {
      const Allocation* mapping = state.find(address);
      if (mapping == nullptr || mapping->memory != Memory::mapping) return CUDA_ERROR_INVALID_VALUE;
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

// For cuguard's own tests: has the effect of a kernel that writes `size` bytes there.
extern "C" void cuguard_simulate_kernel_write(void* pointer, std::size_t size) {
  with_context([&](State& state) {
    const CUdeviceptr address = address_of(pointer);
    if (state.find(address) != nullptr) {
      std::memset(state.bytes_at(address), 1, size);
    } else {
      current_context()->fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    return CUDA_SUCCESS;
  });
}
