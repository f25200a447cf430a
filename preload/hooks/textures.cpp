// Arrays, and texture and surface objects.

#include <algorithm>

#include "hooks/objects.hpp"
#include "toolkit/array_formats.hpp"
#include "toolkit/runtime.hpp"

namespace cuguard::preload {
namespace {

template <const Resource& kResource, class Descriptor>
Status allocate_array(Call& call, const Address* array, const Descriptor* descriptor) {
  if (descriptor == nullptr) return call.submit();
  std::uint64_t size = descriptor->Width * std::max<std::size_t>(descriptor->Height, 1) *
                       descriptor->NumChannels * channel_bytes(descriptor->Format).value_or(1);
  if constexpr (requires { descriptor->Depth; }) {
    size *= std::max<std::size_t>(descriptor->Depth, 1);
  }
  if (call.submit(events::Demand{&kResource, size}) == CUDA_SUCCESS) {
    call.tell(events::Create{{&kResource, *array}, size});
  }
  return call.status();
}

void tell_backing(Call& call, const CUDA_RESOURCE_DESC& backing) {
  const auto& of = backing.res;
  if (backing.resType == CU_RESOURCE_TYPE_ARRAY) {
    call.tell(events::Need{{&resources::k_CUarray, address_of(of.array.hArray)}});
  } else if (backing.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
    call.tell(
        events::Need{{&resources::k_CUmipmappedArray, address_of(of.mipmap.hMipmappedArray)}});
  } else {
    call.tell(events::View{backing.resType == CU_RESOURCE_TYPE_LINEAR ? of.linear.devPtr
                                                                      : of.pitch2D.devPtr});
  }
}

template <const Resource& kResource>
Status create_view(Call& call, const Address* view, const CUDA_RESOURCE_DESC* backing) {
  if (backing != nullptr) tell_backing(call, *backing);
  return obtain<kResource>(call, view);
}

// The runtime asks the driver about the array before it creates anything.
Status ask_for_view(Call& call, Unused /*view*/, const cudaResourceDesc* backing) {
  const bool is_array = backing != nullptr && backing->resType == cudaResourceTypeArray;
  return is_array ? use<resources::k_CUarray>(call, address_of(backing->res.array.array))
                  : call.submit();
}

template <const Resource& kResource>
Status query_view(Call& call, Unused /*result*/, Address view) {
  return use<kResource>(call, view);
}

}  // namespace

CUGUARD_HOOK(create_array, allocate_array<resources::k_CUarray, CUDA_ARRAY_DESCRIPTOR>)
CUGUARD_HOOK(create_array_3d, allocate_array<resources::k_CUarray, CUDA_ARRAY3D_DESCRIPTOR>)
CUGUARD_HOOK(create_mipmapped_array,
             allocate_array<resources::k_CUmipmappedArray, CUDA_ARRAY3D_DESCRIPTOR>)
CUGUARD_HOOK(create_texture, create_view<resources::texture>)
CUGUARD_HOOK(create_surface, create_view<resources::surface>)
CUGUARD_HOOK(runtime_create_view, ask_for_view)
CUGUARD_HOOK(query_texture, query_view<resources::texture>)
CUGUARD_HOOK(query_surface, query_view<resources::surface>)
CUGUARD_HOOK(destroy_texture, dispose<resources::texture>)
CUGUARD_HOOK(destroy_surface, dispose<resources::surface>)

}  // namespace cuguard::preload
