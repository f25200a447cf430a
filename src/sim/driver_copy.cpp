// The simulated driver: copies and memsets, which move real bytes.

#include <cstring>
#include <optional>

#include "sim/copy_shape.hpp"
#include "sim/work.hpp"

using namespace cuguard::sim;

namespace {

// One side of a copy, where the CPU can reach it.
struct Rows {
  char* first = nullptr;
  std::size_t pitch = 0;
  std::size_t slice_pitch = 0;
};

// Whether the GPU may be given these bytes. Neighbouring mappings count as one.
bool fits(State& state, std::uint64_t address, std::uint64_t size, bool must_be_known) {
  const Allocation* allocation = state.find(address);
  if (allocation == nullptr) {
    return !must_be_known && address != 0 &&
           state.bytes_at(address) == reinterpret_cast<char*>(address);
  }
  const std::uint64_t room = allocation->address + allocation->size - address;
  return size <= room ||
         (allocation->memory == Memory::mapping && fits(state, address + room, size - room, true));
}

std::optional<Rows> locate(State& state, const CopySide& side, const CUDA_MEMCPY3D& copy) {
  Rows rows{nullptr, side.pitch, side.pitch * side.height};
  Array* array = side.type == CU_MEMORYTYPE_ARRAY ? state.get<Array>(side.array) : nullptr;
  if (array != nullptr) {
    rows = {array->bytes.data(), array->row_bytes, array->row_bytes * array->rows};
  }
  const std::size_t offset = side.z * rows.slice_pitch + side.y * rows.pitch + side.x;
  const std::size_t span =
      (copy.Depth - 1) * rows.slice_pitch + (copy.Height - 1) * rows.pitch + copy.WidthInBytes;
  if (side.type == CU_MEMORYTYPE_ARRAY) {
    if (array == nullptr || offset + span > array->bytes.size()) return std::nullopt;
    rows.first += offset;
    return rows;
  }
  if (!fits(state, side.address + offset, span, side.type == CU_MEMORYTYPE_DEVICE)) {
    return std::nullopt;
  }
  rows.first = state.bytes_at(side.address + offset);
  return rows;
}

// A copy is the earliest at which hardware may tell of a fault, whether it waits or not.
CUresult run_copy(const CUDA_MEMCPY3D& copy, CUstream stream = nullptr) {
  const CUresult status = with_stream(stream, [](State&, Stream&) { return State::wait(); });
  return status == CUDA_SUCCESS ? submit(stream, describe_copy(copy)) : status;
}

CUresult run_copy(CUmemorytype to_type, std::uint64_t to, CUmemorytype from_type,
                  std::uint64_t from, std::size_t size, CUstream stream = nullptr) {
  return run_copy(make_copy({to_type, to}, {from_type, from}, size), stream);
}

CUresult run_2d(const CUDA_MEMCPY2D* copy, CUstream stream = nullptr) {
  return run_copy(
      make_copy(destination_of(*copy), source_of(*copy), copy->WidthInBytes, copy->Height), stream);
}

CUresult run_peer(const CUDA_MEMCPY3D_PEER* copy, CUstream stream = nullptr) {
  return run_copy(make_copy(destination_of(*copy), source_of(*copy), copy->WidthInBytes,
                            copy->Height, copy->Depth),
                  stream);
}

CUresult set(const CUDA_MEMSET_NODE_PARAMS& parameters, CUstream stream = nullptr) {
  return submit(stream, describe_memset(parameters));
}

constexpr CUmemorytype kHost = CU_MEMORYTYPE_HOST;
constexpr CUmemorytype kDevice = CU_MEMORYTYPE_DEVICE;
constexpr CUmemorytype kAny = CU_MEMORYTYPE_UNIFIED;

}  // namespace

CUresult cuguard::sim::prepare_copy(State& state, Work& work) {
  const CUDA_MEMCPY3D& copy = work.description.memcpy.copyParams;
  if (copy.WidthInBytes == 0 || copy.Height == 0 || copy.Depth == 0) return CUDA_SUCCESS;
  if (!locate(state, destination_of(copy), copy) || !locate(state, source_of(copy), copy)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  work.run = [&state, copy] {
    // In a graph, the memory may be gone by now.
    const auto to = locate(state, destination_of(copy), copy);
    const auto from = locate(state, source_of(copy), copy);
    for (std::size_t z = 0; to && from && z < copy.Depth; ++z) {
      for (std::size_t y = 0; y < copy.Height; ++y) {
        std::memmove(to->first + z * to->slice_pitch + y * to->pitch,
                     from->first + z * from->slice_pitch + y * from->pitch, copy.WidthInBytes);
      }
    }
  };
  return CUDA_SUCCESS;
}

CUresult cuguard::sim::prepare_memset(State& state, Work& work) {
  const CUDA_MEMSET_NODE_PARAMS_v2& set = work.description.memset;
  const std::size_t row_bytes = set.width * set.elementSize;
  if (row_bytes == 0 || set.height == 0) return CUDA_SUCCESS;
  const std::size_t span = (set.height - 1) * set.pitch + row_bytes;
  if (!fits(state, set.dst, span, true)) return CUDA_ERROR_INVALID_VALUE;
  work.run = [&state, set, row_bytes, span] {
    for (std::size_t y = 0; y < set.height && fits(state, set.dst, span, true); ++y) {
      state.fill(set.dst + y * set.pitch, row_bytes, set.value, set.elementSize);
    }
  };
  return CUDA_SUCCESS;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return run_copy(kAny, to, kAny, from, size);
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
  return run_copy(kDevice, to, kHost, address_of(from), size);
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  return run_copy(kHost, address_of(to), kDevice, from, size);
}
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return run_copy(kDevice, to, kDevice, from, size);
}
CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t size) {
  return run_copy(kDevice, to, kDevice, from, size);
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream s) {
  return run_copy(kAny, to, kAny, from, size, s);
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream s) {
  return run_copy(kDevice, to, kHost, address_of(from), size, s);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream s) {
  return run_copy(kHost, address_of(to), kDevice, from, size, s);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream s) {
  return run_copy(kDevice, to, kDevice, from, size, s);
}
CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t size,
                           CUstream s) {
  return run_copy(kDevice, to, kDevice, from, size, s);
}
CUresult cuMemcpy2D(const CUDA_MEMCPY2D* copy) { return run_2d(copy); }
CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* copy) { return run_2d(copy); }
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream s) { return run_2d(copy, s); }
CUresult cuMemcpy3D(const CUDA_MEMCPY3D* copy) { return run_copy(*copy); }
CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* copy, CUstream s) { return run_copy(*copy, s); }

CUresult cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER* copy) { return run_peer(copy); }
CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER* copy, CUstream s) {
  return run_peer(copy, s);
}

CUresult cuStreamWriteValue32(CUstream s, CUdeviceptr to, cuuint32_t value, unsigned /*flags*/) {
  return set({to, 0, value, 4, 1, 1}, s);
}

// Later work is done at once, so a value that is not there yet cannot be waited for.
CUresult cuStreamWaitValue32(CUstream s, CUdeviceptr at, cuuint32_t value, unsigned flags) {
  return with_stream(s, [&](State& state, Stream& stream) {
    if (!fits(state, at, sizeof value, true)) return CUDA_ERROR_INVALID_VALUE;
    cuuint32_t now = 0;
    std::memcpy(&now, state.bytes_at(at), sizeof now);
    const bool is_there = flags == CU_STREAM_WAIT_VALUE_GEQ
                              ? static_cast<std::int32_t>(now - value) >= 0
                              : flags == CU_STREAM_WAIT_VALUE_EQ && now == value;
    return is_there && stream.capture == nullptr ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
  });
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) {
  return set({to, 0, value, 1, count, 1});
}
CUresult cuMemsetD16(CUdeviceptr to, unsigned short value, size_t count) {
  return set({to, 0, value, 2, count, 1});
}
CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) {
  return set({to, 0, value, 4, count, 1});
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream s) {
  return set({to, 0, value, 1, count, 1}, s);
}
CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream s) {
  return set({to, 0, value, 2, count, 1}, s);
}
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream s) {
  return set({to, 0, value, 4, count, 1}, s);
}
CUresult cuMemsetD2D8(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                      size_t height) {
  return set({to, pitch, value, 1, width, height});
}
CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                           size_t height, CUstream s) {
  return set({to, pitch, value, 1, width, height}, s);
}
