// The simulated driver: pools of memory, and that of graphs. A pool keeps nothing that is freed.

#include <algorithm>

#include "sim/work.hpp"
#include "text/bytes.hpp"

using namespace cuguard::sim;

namespace {

struct Pool : Object {
  int device = 0;
  std::size_t largest = 0;  // Zero for no limit.
  std::uint64_t threshold = 0;
  std::uint64_t peak = 0;
  std::array<int, 3> reuses = {1, 1, 1};
  std::map<int, CUmemAccess_flags> access;  // By device.
};

struct DevicePools {
  CUmemoryPool first = nullptr;
  CUmemoryPool current = nullptr;
};

DevicePools& pools_of(State& state, CUdevice device) {
  static constinit std::array<DevicePools, kMostDevices> all;
  DevicePools& pools = all.at(device);
  if (pools.first == nullptr) state.create<Pool>(&pools.first, nullptr).device = device;
  if (state.get<Pool>(pools.current) == nullptr) pools.current = pools.first;
  return pools;
}

std::uint64_t graph_bytes_on(const State& state, CUdevice device) {
  std::uint64_t bytes = 0;
  for (const auto& [address, block] : state.allocations) {
    if (block.memory == Memory::graph && block.device == device) bytes += block.size;
  }
  return bytes;
}

// Hardware reserves this much at a time.
std::uint64_t reserved_for(std::uint64_t used) { return cuguard::round_up(used, 16 * kPage); }

// Without a pool, from the device's current one.
CUresult allocate_async(CUdeviceptr* address, std::size_t size, CUmemoryPool handle,
                        CUstream stream_handle) {
  if (is_in_callback()) return CUDA_ERROR_NOT_PERMITTED;
  const CUresult status = with_stream(stream_handle, [&](State& state, Stream& stream) {
    if (handle == nullptr) handle = pools_of(state, current_context()->device).current;
    auto* pool = state.get<Pool>(handle);
    if (pool == nullptr) return CUDA_ERROR_INVALID_VALUE;
    if (size == 0) return answer(address, 0);
    if (stream.capture != nullptr) return state.allocate(size, Memory::graph, address);

    std::uint64_t& used = state.pool_bytes[handle];
    if (pool->largest != 0 && size > pool->largest - std::min(used, pool->largest)) {
      return CUDA_ERROR_OUT_OF_MEMORY;
    }
    const CUresult made = state.allocate(size, Memory::pool, address);
    if (made != CUDA_SUCCESS) return made;
    state.find(*address)->pool = handle;
    pool->peak = std::max(pool->peak, used += size);
    return CUDA_SUCCESS;
  });
  if (status != CUDA_SUCCESS || size == 0) return status;
  CUgraphNodeParams work = describe(CU_GRAPH_NODE_TYPE_MEM_ALLOC);
  work.alloc.bytesize = size;
  work.alloc.dptr = *address;
  return submit(stream_handle, work);
}

bool is_about_reuse(CUmemPool_attribute name) {
  return name >= CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES &&
         name <= CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES;
}

}  // namespace

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream stream) {
  return allocate_async(address, size, nullptr, stream);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t size, CUmemoryPool pool,
                                 CUstream stream) {
  return pool != nullptr ? allocate_async(address, size, pool, stream) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return with_device(device,
                     [&](State& state) { return answer(pool, pools_of(state, device).first); });
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  return with_device(device,
                     [&](State& state) { return answer(pool, pools_of(state, device).current); });
}

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) {
  return with_device(device, [&](State& state) {
    return state.get<Pool>(pool) != nullptr ? answer(&pools_of(state, device).current, pool)
                                            : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuMemPoolCreate(CUmemoryPool* handle, const CUmemPoolProps* properties) {
  if (handle == nullptr || properties == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
      properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED) {
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  return with_device(properties->location.id, [&](State& state) {
    auto& pool = state.create<Pool>(handle, nullptr);
    pool.device = properties->location.id;
    pool.largest = reserved_for(properties->maxSize);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemPoolDestroy(CUmemoryPool handle) {
  return with_object<Pool>(
      handle,
      [&](State& state, Pool& pool) {
        return handle != pools_of(state, pool.device).first ? state.destroy<Pool>(handle)
                                                            : CUDA_ERROR_INVALID_VALUE;
      },
      CUDA_ERROR_INVALID_HANDLE);
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute name, void* value) {
  return with_object<Pool>(handle, [&](State& state, Pool& pool) {
    if (is_about_reuse(name)) return answer(static_cast<int*>(value), pool.reuses.at(name - 1));
    auto* bytes = static_cast<std::uint64_t*>(value);
    // clang-format off
    switch (name) {
      case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:    return answer(bytes, pool.threshold);
      case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:     return answer(bytes, state.pool_bytes[handle]);
      case CU_MEMPOOL_ATTR_USED_MEM_HIGH:        return answer(bytes, pool.peak);
      case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: return answer(bytes, reserved_for(state.pool_bytes[handle]));
      case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:    return answer(bytes, reserved_for(pool.peak));
      default:                                   return CUDA_ERROR_NOT_SUPPORTED;
    }
    // clang-format on
  });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute name, void* value) {
  return with_object<Pool>(handle, [&](State& state, Pool& pool) {
    if (is_about_reuse(name)) return answer(&pool.reuses.at(name - 1), *static_cast<int*>(value));
    if (name == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
      return answer(&pool.threshold, *static_cast<std::uint64_t*>(value));
    }
    const bool is_peak =
        name == CU_MEMPOOL_ATTR_USED_MEM_HIGH || name == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH;
    return is_peak ? answer(&pool.peak, state.pool_bytes[handle]) : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t /*kept*/) {
  return with_object<Pool>(handle, [](State&, Pool&) { return CUDA_SUCCESS; });
}

CUresult cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc* access, size_t count) {
  return with_object<Pool>(handle, [&](State&, Pool& pool) {
    for (std::size_t i = 0; i < count; ++i) pool.access[access[i].location.id] = access[i].flags;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemPoolGetAccess(CUmemAccess_flags* flags, CUmemoryPool handle, CUmemLocation* place) {
  return with_object<Pool>(handle, [&](State&, Pool& pool) {
    return answer(flags, place->id == pool.device ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                                  : pool.access[place->id]);
  });
}

// A graph's memory stays for as long as the process does, so each figure is also its peak.
CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute /*name*/, void* value) {
  return with_device(device, [&](State& state) {
    return answer(static_cast<std::uint64_t*>(value), reserved_for(graph_bytes_on(state, device)));
  });
}

CUresult cuDeviceGraphMemTrim(CUdevice device) {
  return with_device(device, [](State&) { return CUDA_SUCCESS; });
}
