// The simulated driver: allocating memory, and asking about it.

#include <algorithm>
#include <cstring>

#include "sim/work.hpp"
#include "text/bytes.hpp"

using namespace cuguard::sim;

namespace {

constexpr std::size_t kIpcSizeOffset = 16;

CUresult allocate(void* result, std::size_t size, Memory memory, unsigned flags = 0) {
  return with_context([&](State& state) {
    auto* address = static_cast<CUdeviceptr*>(result);
    const CUresult status = state.allocate(size, memory, address);
    if (status == CUDA_SUCCESS) state.find(*address)->flags = flags;
    return status;
  });
}

CUresult free_in(State& state, CUdeviceptr address, std::initializer_list<Memory> accepted,
                 CUresult otherwise) {
  const Allocation* allocation = state.find(address);
  if (allocation == nullptr || allocation->address != address ||
      std::ranges::count(accepted, allocation->memory) == 0) {
    return address == 0 ? CUDA_SUCCESS : otherwise;
  }
  // A graph's memory comes back at each launch.
  if (allocation->memory != Memory::graph) state.free(*allocation);
  return CUDA_SUCCESS;
}

CUresult release(CUdeviceptr address, std::initializer_list<Memory> accepted,
                 CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  return with_context([&](State& state) {
    const CUresult status = State::wait();
    return status == CUDA_SUCCESS ? free_in(state, address, accepted, otherwise) : status;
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
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return answer(word, known.id);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return answer(static_cast<CUmemoryPool*>(data), known.pool);
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return answer(number, allocation != nullptr);
    default:
      // No case, since an older header's type does not list it.
      if (attribute == CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE) {
        return answer(static_cast<bool*>(data), false);
      }
      return CUDA_ERROR_NOT_SUPPORTED;
  }
}

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  return allocate(address, size, Memory::device);
}
CUresult cuMemAllocHost(void** address, size_t size) {
  return allocate(address, size, Memory::pinned);
}

CUresult cuMemHostAlloc(void** address, size_t size, unsigned flags) {
  return allocate(address, size, Memory::pinned, flags);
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

CUresult cuMemFree(CUdeviceptr address) {
  return release(address, {Memory::device, Memory::managed, Memory::pool, Memory::graph});
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  const ContextScope scope(stream);
  CUgraphNodeParams work = describe(CU_GRAPH_NODE_TYPE_MEM_FREE);
  work.free.dptr = address;
  if (const CUresult status = submit(stream, work); status != CUDA_SUCCESS) return status;
  return with_context([&](State& state) {
    return free_in(state, address, {Memory::device, Memory::pool, Memory::graph},
                   CUDA_ERROR_INVALID_VALUE);
  });
}

CUresult cuMemFreeHost(void* address) { return release(address_of(address), {Memory::pinned}); }

CUresult cuMemHostRegister(void* pointer, size_t size, unsigned flags) {
  return with_context([&](State& state) {
    const CUdeviceptr address = address_of(pointer);
    if (address == 0 || size == 0) return CUDA_ERROR_INVALID_VALUE;
    if (state.find(address) != nullptr || state.find(address + size - 1) != nullptr) {
      return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    }
    state.allocations[address] = {
        address, size, Memory::registered, current_context(), current_context()->device, flags};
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

CUresult cuMemHostGetFlags(unsigned* flags, void* pointer) {
  return with_allocation(address_of(pointer), [&](Allocation& allocation) {
    return allocation.memory == Memory::pinned
               ? answer(flags, allocation.flags | CU_MEMHOSTALLOC_DEVICEMAP)
               : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuMemGetInfo(size_t* available, size_t* total) {
  return with_context([&](State& state) {
    answer(available, kDeviceBytes - state.used_bytes[current_context()->device]);
    answer(total, kDeviceBytes);
    return State::wait();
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
  return with_allocation(address, [&](Allocation& known) {
    if (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && known.is_on_device()) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    return read_attribute(data, attribute, address, &known);
  });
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
