// Builds and takes apart the driver's descriptions of 2D and 3D copies.
#pragma once

#include <cstdint>

#include "toolkit/driver.hpp"

namespace cuguard::sim {

struct CopySide {
  CUmemorytype type = CU_MEMORYTYPE_UNIFIED;
  std::uint64_t address = 0;
  std::size_t pitch = 0;
  std::size_t height = 0;
  CUarray array = nullptr;
  std::size_t x = 0;
  std::size_t y = 0;
  std::size_t z = 0;
};

template <class Shape>
CopySide source_of(const Shape& s) {
  const bool is_host = s.srcMemoryType == CU_MEMORYTYPE_HOST;
  CopySide side{
      s.srcMemoryType, is_host ? reinterpret_cast<std::uintptr_t>(s.srcHost) : s.srcDevice,
      s.srcPitch,      0,
      s.srcArray,      s.srcXInBytes,
      s.srcY};
  if constexpr (requires { s.srcZ; }) {
    side.height = s.srcHeight;
    side.z = s.srcZ;
  }
  return side;
}

template <class Shape>
CopySide destination_of(const Shape& s) {
  const bool is_host = s.dstMemoryType == CU_MEMORYTYPE_HOST;
  CopySide side{
      s.dstMemoryType, is_host ? reinterpret_cast<std::uintptr_t>(s.dstHost) : s.dstDevice,
      s.dstPitch,      0,
      s.dstArray,      s.dstXInBytes,
      s.dstY};
  if constexpr (requires { s.dstZ; }) {
    side.height = s.dstHeight;
    side.z = s.dstZ;
  }
  return side;
}

inline CUDA_MEMCPY3D make_copy(const CopySide& to, const CopySide& from, std::size_t width,
                               std::size_t height = 1, std::size_t depth = 1) {
  return {from.x,
          from.y,
          from.z,
          0,
          from.type,
          reinterpret_cast<const void*>(from.address),
          from.address,
          from.array,
          nullptr,
          from.pitch,
          from.height,
          to.x,
          to.y,
          to.z,
          0,
          to.type,
          reinterpret_cast<void*>(to.address),
          to.address,
          to.array,
          nullptr,
          to.pitch,
          to.height,
          width,
          height,
          depth};
}

}  // namespace cuguard::sim
