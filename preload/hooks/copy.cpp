// The driver's copies and memsets.

#include "device/process_memory.hpp"
#include "hooks/hooks.hpp"
#include "hooks/objects.hpp"
#include "tables/cuda_objects.hpp"
#include "track/check_copy.hpp"

namespace cuguard::preload {
namespace {

using track::Copy;
using track::Declared;
using track::Side;

std::optional<track::Verdict> judge(Call& call, Copy copy) {
  if (call.is_vendors()) return std::nullopt;
  ProcessMemory memory(call.session());
  copy.api = call.api();
  return check_copy(copy, memory);
}

Status run(Call& call, const Copy& copy) { return call.carry_out(judge(call, copy)); }

template <Declared kTo, Declared kFrom>
Status copy(Call& call, Address to, Address from, std::size_t bytes) {
  return run(call, {{}, {kTo, to}, {kFrom, from}, bytes});
}

Status copy_peer(Call& call, Address to, Unused /*context*/, Address from, Unused /*context*/,
                 std::size_t bytes) {
  return copy<Declared::device, Declared::device>(call, to, from, bytes);
}

template <Declared kFrom>
Status copy_to_array(Call& call, Unused /*array*/, Unused /*offset*/, Address from,
                     std::size_t bytes) {
  return run(call, {{}, {}, {kFrom, from}, bytes});
}

template <Declared kTo>
Status copy_from_array(Call& call, Address to, Unused /*array*/, Unused /*offset*/,
                       std::size_t bytes) {
  return run(call, {{}, {kTo, to}, {}, bytes});
}

Side side_of(CUmemorytype type, const void* host, CUdeviceptr device, std::size_t pitch) {
  if (type == CU_MEMORYTYPE_ARRAY) return {};
  if (type == CU_MEMORYTYPE_HOST) return {Declared::host, Address(host), 0, pitch};
  return {type == CU_MEMORYTYPE_DEVICE ? Declared::device : Declared::either, device, 0, pitch};
}

// For CUDA_MEMCPY2D, CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER.
template <class Shape>
Status copy_shape(Call& call, const Shape* shape) {
  if (shape == nullptr) return call.forward();
  const Shape& s = *shape;
  if ((s.dstMemoryType == CU_MEMORYTYPE_ARRAY &&
       !check_object(call, k_CUarray, Address(s.dstArray))) ||
      (s.srcMemoryType == CU_MEMORYTYPE_ARRAY &&
       !check_object(call, k_CUarray, Address(s.srcArray)))) {
    return call.refuse();
  }
  Copy copy{{},
            side_of(s.dstMemoryType, s.dstHost, s.dstDevice, s.dstPitch),
            side_of(s.srcMemoryType, s.srcHost, s.srcDevice, s.srcPitch),
            s.WidthInBytes,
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
  return run(call, copy);
}

template <class Element>
Status set_rows(Call& call, Address to, std::size_t pitch, Element /*value*/, std::size_t count,
                std::size_t rows) {
  return run(call,
             {{}, {Declared::device, to, 0, pitch}, {}, count * sizeof(Element), rows, 1, true});
}

template <class Element>
Status set(Call& call, Address to, Element value, std::size_t count) {
  return set_rows(call, to, 0, value, count, 1);
}

#if CUDA_VERSION >= 13000
Status copy_batch(Call& call, const CUdeviceptr* to, const CUdeviceptr* from,
                  const std::size_t* bytes, std::size_t count) {
  std::optional<track::Verdict> verdict;
  const bool is_whole = to != nullptr && from != nullptr && bytes != nullptr;
  for (std::size_t i = 0; is_whole && i < count && !verdict; ++i) {
    verdict = judge(call, {{}, {Declared::either, to[i]}, {Declared::either, from[i]}, bytes[i]});
  }
  return call.carry_out(verdict);
}
#endif

constexpr Declared kHost = Declared::host;
constexpr Declared kDevice = Declared::device;
constexpr Declared kEither = Declared::either;

// clang-format off
constexpr auto kHooks = std::to_array<Hook>({
    CUGUARD_HOOK(cuMemcpy, copy<kEither, kEither>),
    CUGUARD_HOOK(cuMemcpyAsync, copy<kEither, kEither>),
    CUGUARD_HOOK(cuMemcpyHtoD_v2, copy<kDevice, kHost>),
    CUGUARD_HOOK(cuMemcpyHtoDAsync_v2, copy<kDevice, kHost>),
    CUGUARD_HOOK(cuMemcpyDtoH_v2, copy<kHost, kDevice>),
    CUGUARD_HOOK(cuMemcpyDtoHAsync_v2, copy<kHost, kDevice>),
    CUGUARD_HOOK(cuMemcpyDtoD_v2, copy<kDevice, kDevice>),
    CUGUARD_HOOK(cuMemcpyDtoDAsync_v2, copy<kDevice, kDevice>),
    CUGUARD_HOOK(cuMemcpyPeer, copy_peer),
    CUGUARD_HOOK(cuMemcpyPeerAsync, copy_peer),
    CUGUARD_HOOK(cuMemcpyDtoA_v2, copy_to_array<kDevice>),
    CUGUARD_HOOK(cuMemcpyHtoA_v2, copy_to_array<kHost>),
    CUGUARD_HOOK(cuMemcpyHtoAAsync_v2, copy_to_array<kHost>),
    CUGUARD_HOOK(cuMemcpyAtoD_v2, copy_from_array<kDevice>),
    CUGUARD_HOOK(cuMemcpyAtoH_v2, copy_from_array<kHost>),
    CUGUARD_HOOK(cuMemcpyAtoHAsync_v2, copy_from_array<kHost>),
    CUGUARD_HOOK(cuMemcpy2D_v2, copy_shape<CUDA_MEMCPY2D>),
    CUGUARD_HOOK(cuMemcpy2DUnaligned_v2, copy_shape<CUDA_MEMCPY2D>),
    CUGUARD_HOOK(cuMemcpy2DAsync_v2, copy_shape<CUDA_MEMCPY2D>),
    CUGUARD_HOOK(cuMemcpy3D_v2, copy_shape<CUDA_MEMCPY3D>),
    CUGUARD_HOOK(cuMemcpy3DAsync_v2, copy_shape<CUDA_MEMCPY3D>),
    CUGUARD_HOOK(cuMemcpy3DPeer, copy_shape<CUDA_MEMCPY3D_PEER>),
    CUGUARD_HOOK(cuMemcpy3DPeerAsync, copy_shape<CUDA_MEMCPY3D_PEER>),
#if CUDA_VERSION >= 13000
    CUGUARD_HOOK(cuMemcpyBatchAsync_v2, copy_batch),
#endif
    CUGUARD_HOOK(cuMemsetD8_v2, set<std::uint8_t>),
    CUGUARD_HOOK(cuMemsetD8Async, set<std::uint8_t>),
    CUGUARD_HOOK(cuMemsetD16_v2, set<std::uint16_t>),
    CUGUARD_HOOK(cuMemsetD16Async, set<std::uint16_t>),
    CUGUARD_HOOK(cuMemsetD32_v2, set<std::uint32_t>),
    CUGUARD_HOOK(cuMemsetD32Async, set<std::uint32_t>),
    CUGUARD_HOOK(cuMemsetD2D8_v2, set_rows<std::uint8_t>),
    CUGUARD_HOOK(cuMemsetD2D8Async, set_rows<std::uint8_t>),
    CUGUARD_HOOK(cuMemsetD2D16_v2, set_rows<std::uint16_t>),
    CUGUARD_HOOK(cuMemsetD2D16Async, set_rows<std::uint16_t>),
    CUGUARD_HOOK(cuMemsetD2D32_v2, set_rows<std::uint32_t>),
    CUGUARD_HOOK(cuMemsetD2D32Async, set_rows<std::uint32_t>),
});
// clang-format on

}  // namespace

std::span<const Hook> copy_hooks() { return kHooks; }

}  // namespace cuguard::preload
