// The simulated runtime: memory, arrays and textures.

#include <array>
#include <bit>
#include <cstring>

#include "sim/runtime.hpp"

using namespace cuguard::sim;

namespace {

// A null result and a size of zero never reach the driver.
template <class Body>
cudaError_t allocate(void** result, std::size_t size, Body body) {
  return run([&] {
    if (result == nullptr) return CUDA_ERROR_INVALID_VALUE;
    if (size != 0) return body();
    *result = nullptr;
    return CUDA_SUCCESS;
  });
}

CUresult create_array(cudaArray_t* array, const cudaChannelFormatDesc& channels,
                      cudaExtent extent) {
  const unsigned count =
      (channels.x + channels.y + channels.z + channels.w) / (channels.x != 0 ? channels.x : 1);
  auto format = channels.x == 16 ? CU_AD_FORMAT_UNSIGNED_INT16 : CU_AD_FORMAT_UNSIGNED_INT32;
  if (channels.x == 8) format = CU_AD_FORMAT_UNSIGNED_INT8;
  const CUDA_ARRAY3D_DESCRIPTOR descriptor{extent.width, extent.height, extent.depth,
                                           format,       count,         0};
  return cuArray3DCreate(reinterpret_cast<CUarray*>(array), &descriptor);
}

// The two descriptions agree on the type, and on the array or address that follows it.
CUDA_RESOURCE_DESC to_driver(const cudaResourceDesc& backing) {
  CUDA_RESOURCE_DESC converted{};
  converted.resType = static_cast<CUresourcetype>(backing.resType);
  converted.res.linear.devPtr = address_of(backing.res.linear.devPtr);
  return converted;
}

CUresult describe_pointer(cudaPointerAttributes& result, const void* pointer) {
  int type = 0;
  int is_managed = 0;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                   CU_POINTER_ATTRIBUTE_HOST_POINTER};
  std::array<void*, 5> data{&type, &is_managed, &result.device, &result.devicePointer,
                            &result.hostPointer};
  const CUresult status =
      cuPointerGetAttributes(names.size(), names.data(), data.data(), address_of(pointer));
  result.type = is_managed != 0 ? cudaMemoryTypeManaged : static_cast<cudaMemoryType>(type);
  return status;
}

}  // namespace

cudaError_t cudaMalloc(void** result, size_t size) {
  return allocate(result, size, [&] { return cuMemAlloc(result_at(result), size); });
}

cudaError_t cudaMallocHost(void** result, size_t size) {
  return allocate(result, size, [&] { return cuMemHostAlloc(result, size, 0); });
}

cudaError_t cudaHostAlloc(void** result, size_t size, unsigned flags) {
  return allocate(result, size, [&] { return cuMemHostAlloc(result, size, flags); });
}

cudaError_t cudaMallocManaged(void** result, size_t size, unsigned flags) {
  return allocate(result, size, [&] { return cuMemAllocManaged(result_at(result), size, flags); });
}

cudaError_t cudaMallocPitch(void** result, size_t* pitch, size_t width, size_t height) {
  return allocate(result, width * height,
                  [&] { return cuMemAllocPitch(result_at(result), pitch, width, height, 4); });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* result, cudaExtent extent) {
  return allocate(reinterpret_cast<void**>(result), extent.width * extent.height * extent.depth,
                  [&] {
                    *result = {nullptr, 0, extent.width, extent.height};
                    return cuMemAllocPitch(result_at(&result->ptr), &result->pitch, extent.width,
                                           extent.height * extent.depth, 4);
                  });
}

cudaError_t cudaMallocAsync(void** result, size_t size, cudaStream_t stream) {
  return allocate(result, size, [&] { return cuMemAllocAsync(result_at(result), size, stream); });
}

cudaError_t cudaMallocFromPoolAsync(void** result, size_t size, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return allocate(result, size,
                  [&] { return cuMemAllocFromPoolAsync(result_at(result), size, pool, stream); });
}

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaIpcOpenMemHandle(void** result, cudaIpcMemHandle_t handle, unsigned flags) {
  CUipcMemHandle same;
  std::memcpy(&same, &handle, sizeof same);
  return run([&] { return cuIpcOpenMemHandle(result_at(result), same, flags); });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* backing,
                                    const cudaTextureDesc* /*sampling*/,
                                    const cudaResourceViewDesc* /*view*/) {
  const CUDA_RESOURCE_DESC converted = to_driver(*backing);
  return run([&] { return cuTexObjectCreate(texture, &converted, nullptr, nullptr); });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* backing) {
  const CUDA_RESOURCE_DESC converted = to_driver(*backing);
  return run([&] { return cuSurfObjectCreate(surface, &converted); });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* backing,
                                             cudaTextureObject_t texture) {
  CUDA_RESOURCE_DESC converted{};
  const cudaError_t status = run([&] { return cuTexObjectGetResourceDesc(&converted, texture); });
  backing->resType = static_cast<cudaResourceType>(converted.resType);
  backing->res.linear.devPtr = reinterpret_cast<void*>(converted.res.linear.devPtr);
  return status;
}

CUGUARD_FORWARD(cudaFree, (void* pointer), cuMemFree(address_of(pointer)))
CUGUARD_FORWARD(cudaFreeAsync, (void* pointer, cudaStream_t stream),
                cuMemFreeAsync(address_of(pointer), stream))
CUGUARD_FORWARD(cudaFreeHost, (void* pointer), cuMemFreeHost(pointer))
CUGUARD_FORWARD(cudaHostRegister, (void* pointer, size_t size, unsigned flags),
                cuMemHostRegister(pointer, size, flags))
CUGUARD_FORWARD(cudaHostUnregister, (void* pointer), cuMemHostUnregister(pointer))
CUGUARD_FORWARD(cudaHostGetDevicePointer, (void** result, void* pointer, unsigned flags),
                cuMemHostGetDevicePointer(result_at(result), pointer, flags))
CUGUARD_FORWARD(cudaMemGetInfo, (size_t * available, size_t* total), cuMemGetInfo(available, total))
CUGUARD_FORWARD(cudaPointerGetAttributes, (cudaPointerAttributes * result, const void* pointer),
                describe_pointer(*result, pointer))
CUGUARD_FORWARD(cudaIpcGetMemHandle, (cudaIpcMemHandle_t * handle, void* pointer),
                cuIpcGetMemHandle(reinterpret_cast<CUipcMemHandle*>(handle), address_of(pointer)))
CUGUARD_FORWARD(cudaIpcCloseMemHandle, (void* pointer), cuIpcCloseMemHandle(address_of(pointer)))
CUGUARD_FORWARD(cudaDeviceGetDefaultMemPool, (cudaMemPool_t * pool, int device),
                cuDeviceGetDefaultMemPool(pool, device))
CUGUARD_FORWARD(cudaDeviceGetMemPool, (cudaMemPool_t * pool, int device),
                cuDeviceGetMemPool(pool, device))
CUGUARD_FORWARD(cudaMemPoolCreate, (cudaMemPool_t * pool, const cudaMemPoolProps* properties),
                cuMemPoolCreate(pool, reinterpret_cast<const CUmemPoolProps*>(properties)))
CUGUARD_FORWARD(cudaMemPoolDestroy, (cudaMemPool_t pool), cuMemPoolDestroy(pool))
CUGUARD_FORWARD(cudaMemPoolGetAttribute, (cudaMemPool_t pool, cudaMemPoolAttr name, void* value),
                cuMemPoolGetAttribute(pool, static_cast<CUmemPool_attribute>(name), value))
CUGUARD_FORWARD(cudaMallocArray,
                (cudaArray_t * array, const cudaChannelFormatDesc* channels, size_t width,
                 size_t height, unsigned),
                create_array(array, *channels, {width, height, 0}))
CUGUARD_FORWARD(cudaMalloc3DArray,
                (cudaArray_t * array, const cudaChannelFormatDesc* channels, cudaExtent extent,
                 unsigned),
                create_array(array, *channels, extent))
CUGUARD_FORWARD(cudaFreeArray, (cudaArray_t array),
                array != nullptr ? cuArrayDestroy(reinterpret_cast<CUarray>(array)) : CUDA_SUCCESS)
CUGUARD_FORWARD(cudaDestroyTextureObject, (cudaTextureObject_t texture),
                texture != 0 ? cuTexObjectDestroy(texture) : CUDA_SUCCESS)
CUGUARD_FORWARD(cudaDestroySurfaceObject, (cudaSurfaceObject_t surface),
                surface != 0 ? cuSurfObjectDestroy(surface) : CUDA_SUCCESS)
CUGUARD_FORWARD(cudaMemPoolSetAttribute, (cudaMemPool_t pool, cudaMemPoolAttr name, void* value),
                cuMemPoolSetAttribute(pool, static_cast<CUmemPool_attribute>(name), value))
CUGUARD_FORWARD(cudaMemPoolTrimTo, (cudaMemPool_t pool, size_t kept), cuMemPoolTrimTo(pool, kept))
CUGUARD_FORWARD(cudaMemPoolSetAccess,
                (cudaMemPool_t pool, const cudaMemAccessDesc* access, size_t count),
                cuMemPoolSetAccess(pool, reinterpret_cast<const CUmemAccessDesc*>(access), count))
CUGUARD_FORWARD(cudaMemPoolGetAccess,
                (cudaMemAccessFlags * flags, cudaMemPool_t pool, cudaMemLocation* place),
                cuMemPoolGetAccess(reinterpret_cast<CUmemAccess_flags*>(flags), pool,
                                   reinterpret_cast<CUmemLocation*>(place)))
CUGUARD_FORWARD(cudaDeviceSetMemPool, (int device, cudaMemPool_t pool),
                cuDeviceSetMemPool(device, pool))
CUGUARD_FORWARD(cudaHostGetFlags, (unsigned* flags, void* pointer),
                cuMemHostGetFlags(flags, pointer))
CUGUARD_FORWARD(cudaMemAdvise,
                (const void* pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation place),
                cuMemAdvise(address_of(pointer), size, static_cast<CUmem_advise>(advice),
                            std::bit_cast<CUmemLocation>(place)))
CUGUARD_FORWARD(cudaMemPrefetchAsync,
                (const void* pointer, size_t size, cudaMemLocation place, unsigned flags,
                 cudaStream_t stream),
                cuMemPrefetchAsync(address_of(pointer), size, std::bit_cast<CUmemLocation>(place),
                                   flags, stream))
CUGUARD_FORWARD(cudaMemRangeGetAttribute,
                (void* data, size_t room, cudaMemRangeAttribute name, const void* pointer,
                 size_t size),
                cuMemRangeGetAttribute(data, room, static_cast<CUmem_range_attribute>(name),
                                       address_of(pointer), size))
CUGUARD_FORWARD(cudaMemRangeGetAttributes,
                (void** data, size_t* rooms, cudaMemRangeAttribute* names, size_t count,
                 const void* pointer, size_t size),
                cuMemRangeGetAttributes(data, rooms,
                                        reinterpret_cast<CUmem_range_attribute*>(names), count,
                                        address_of(pointer), size))
CUGUARD_FORWARD(cudaStreamAttachMemAsync,
                (cudaStream_t stream, void* pointer, size_t size, unsigned flags),
                cuStreamAttachMemAsync(stream, address_of(pointer), size, flags))
