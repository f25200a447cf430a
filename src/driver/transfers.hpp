// Reads the driver's descriptions of copies and memsets.
#pragma once

#include <cuda.h>

#include <bit>

#include "model/operands.hpp"

namespace cuguard::driver {

inline Side side_of(CUmemorytype type, const void* host, CUdeviceptr device, std::size_t pitch) {
  if (type == CU_MEMORYTYPE_ARRAY) return {};
  if (type == CU_MEMORYTYPE_HOST)
    return {Declared::host, std::bit_cast<std::uint64_t>(host), 0, pitch};
  return {type == CU_MEMORYTYPE_DEVICE ? Declared::device : Declared::either, device, 0, pitch};
}

// For CUDA_MEMCPY2D, CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER.
template <class Box>
Transfer transfer_of(const Box& s) {
  Transfer copy{side_of(s.dstMemoryType, s.dstHost, s.dstDevice, s.dstPitch),
                side_of(s.srcMemoryType, s.srcHost, s.srcDevice, s.srcPitch), s.WidthInBytes,
                s.Height};
  copy.destination.offset = s.dstY * s.dstPitch + s.dstXInBytes;
  copy.source.offset = s.srcY * s.srcPitch + s.srcXInBytes;
  if constexpr (requires { s.Depth; }) {
    copy.depth = s.Depth;
    copy.destination.slice_pitch = s.dstHeight * s.dstPitch;
    copy.source.slice_pitch = s.srcHeight * s.srcPitch;
    copy.destination.offset += s.dstZ * copy.destination.slice_pitch;
    copy.source.offset += s.srcZ * copy.source.slice_pitch;
  }
  return copy;
}

inline Transfer transfer_of(const CUDA_MEMSET_NODE_PARAMS& set) {
  return {{Declared::device, set.dst, 0, set.pitch},
          {},
          set.width * set.elementSize,
          set.height,
          1,
          true};
}

}  // namespace cuguard::driver
