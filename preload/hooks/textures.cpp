// Arrays, and texture and surface objects.

#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include "device/process_memory.hpp"
#include "hooks/allocate.hpp"
#include "hooks/hooks.hpp"
#include "hooks/objects.hpp"
#include "tables/cuda_objects.hpp"

namespace cuguard::preload {
namespace {

// Compressed and planar formats, which have no whole bytes per channel, count as one.
std::uint64_t channel_bytes(CUarray_format format) {
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
      return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
      return 4;
    default:
      return 1;
  }
}

template <class Array, class Descriptor>
Status create_array(Call& call, Array* array, const Descriptor* descriptor) {
  if (descriptor == nullptr) return call.forward();
  std::uint64_t size = descriptor->Width * std::max<std::size_t>(descriptor->Height, 1) *
                       descriptor->NumChannels * channel_bytes(descriptor->Format);
  if constexpr (requires { descriptor->Depth; }) {
    size *= std::max<std::size_t>(descriptor->Depth, 1);
  }
  const Resource& resource = *kResourceOf<Array>;
  const Status status = forward_allocation(call, resource, size);
  if (status == CUDA_SUCCESS) add_object(call, resource, Address(*array), size);
  return status;
}

// Returns whether the call may go ahead.
bool check_backing(Call& call, const CUDA_RESOURCE_DESC& backing) {
  const auto& resource = backing.res;
  if (backing.resType == CU_RESOURCE_TYPE_ARRAY) {
    return check_object(call, k_CUarray, Address(resource.array.hArray));
  }
  if (backing.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
    return check_object(call, k_CUmipmappedArray, Address(resource.mipmap.hMipmappedArray));
  }
  ProcessMemory memory(call.session());
  const bool is_linear = backing.resType == CU_RESOURCE_TYPE_LINEAR;
  const track::Place place =
      locate(is_linear ? resource.linear.devPtr : resource.pitch2D.devPtr, memory);
  if (place.where == track::Where::freed) {
    call.report(track::use_after_free(place.block, fmt::format("{} was given", call.api())));
  }
  return true;
}

template <const Resource& kResource>
Status create_view(Call& call, const unsigned long long* object,
                   const CUDA_RESOURCE_DESC* backing) {
  if (backing != nullptr && !check_backing(call, *backing) && !call.session().options.passive) {
    return call.refuse();
  }
  const Status status = call.forward();
  if (status == CUDA_SUCCESS) add_object(call, kResource, *object);
  return status;
}

// The runtime asks the driver about the array before it creates anything.
Status create_view_through_runtime(Call& call, Unused /*object*/, const cudaResourceDesc* backing) {
  const bool is_array = backing != nullptr && backing->resType == cudaResourceTypeArray;
  const bool is_fine =
      !is_array || check_object(call, k_CUarray, Address(backing->res.array.array));
  return is_fine ? call.forward() : call.refuse();
}

template <const Resource& kResource>
Status query_view(Call& call, Unused /*result*/, Address object) {
  return use<kResource>(call, object);
}

constexpr auto kHooks = std::to_array<Hook>({
    CUGUARD_HOOK(cuArrayCreate_v2, create_array<CUarray, CUDA_ARRAY_DESCRIPTOR>),
    CUGUARD_HOOK(cuArray3DCreate_v2, create_array<CUarray, CUDA_ARRAY3D_DESCRIPTOR>),
    CUGUARD_HOOK(cuMipmappedArrayCreate, create_array<CUmipmappedArray, CUDA_ARRAY3D_DESCRIPTOR>),
    CUGUARD_HOOK(cuTexObjectCreate, create_view<kTexture>),
    CUGUARD_HOOK(cuTexObjectDestroy, destroy<kTexture>),
    CUGUARD_HOOK(cuTexObjectGetResourceDesc, query_view<kTexture>),
    CUGUARD_HOOK(cuTexObjectGetTextureDesc, query_view<kTexture>),
    CUGUARD_HOOK(cuTexObjectGetResourceViewDesc, query_view<kTexture>),
    CUGUARD_HOOK(cuSurfObjectCreate, create_view<kSurface>),
    CUGUARD_HOOK(cuSurfObjectDestroy, destroy<kSurface>),
    CUGUARD_HOOK(cuSurfObjectGetResourceDesc, query_view<kSurface>),
    CUGUARD_HOOK(cudaCreateTextureObject, create_view_through_runtime),
    CUGUARD_HOOK(cudaCreateSurfaceObject, create_view_through_runtime),
    CUGUARD_HOOK(cudaDestroyTextureObject, destroy<kTexture>),
    CUGUARD_HOOK(cudaDestroySurfaceObject, destroy<kSurface>),
});

}  // namespace

std::span<const Hook> texture_hooks() { return kHooks; }

}  // namespace cuguard::preload
