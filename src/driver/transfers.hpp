// Reads the driver's descriptions of copies and memsets.
#pragma once

#include <bit>

#include "model/operands.hpp"
#include "toolkit/driver.hpp"

namespace cuguard::driver {

// One side of a box, under the driver's names.
struct BoxSide {
  [[nodiscard]] Side side() const {
    if (type == CU_MEMORYTYPE_ARRAY) {
      return Side::in_array(std::bit_cast<std::uint64_t>(array), x, y, z);
    }
    const std::uint64_t offset = x + (y + z * height) * pitch;
    if (type == CU_MEMORYTYPE_HOST) {
      return {Declared::host, std::bit_cast<std::uint64_t>(host), offset, pitch, height * pitch};
    }
    return {type == CU_MEMORYTYPE_DEVICE ? Declared::device : Declared::either, device, offset,
            pitch, height * pitch};
  }

  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  CUarray array;
  std::size_t pitch;
  std::size_t x;
  std::size_t y;
  std::size_t z = 0;
  std::size_t height = 0;
};

// For CUDA_MEMCPY2D, CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER.
template <class Box>
Transfer transfer_of(const Box& s) {
  BoxSide to{s.dstMemoryType, s.dstHost,     s.dstDevice, s.dstArray,
             s.dstPitch,      s.dstXInBytes, s.dstY};
  BoxSide from{s.srcMemoryType, s.srcHost,     s.srcDevice, s.srcArray,
               s.srcPitch,      s.srcXInBytes, s.srcY};
  std::uint64_t depth = 1;
  if constexpr (requires { s.Depth; }) {
    depth = s.Depth;
    to.z = s.dstZ;
    to.height = s.dstHeight;
    from.z = s.srcZ;
    from.height = s.srcHeight;
  }
  return {to.side(), from.side(), s.WidthInBytes, s.Height, depth};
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
