// The simulated driver: arrays, and texture and surface objects.

#include <algorithm>

#include "sim/state.hpp"
#include "toolkit/array_formats.hpp"

using namespace cuguard::sim;

namespace {

template <class Handle>
struct View : Object {
  CUDA_RESOURCE_DESC backing{};
};
using Texture = View<struct TextureTag>;
using Surface = View<struct SurfaceTag>;

CUresult create_array(CUarray* handle, const CUDA_ARRAY3D_DESCRIPTOR& descriptor) {
  return with_context([&](State& state) {
    // Any row of another format fits into the most that a channel can have.
    const std::size_t channel = cuguard::channel_bytes(descriptor.Format).value_or(4);
    const std::size_t row_bytes = descriptor.Width * descriptor.NumChannels * channel;
    const std::size_t rows = std::max<std::size_t>(descriptor.Height, 1);
    const std::size_t size = row_bytes * rows * std::max<std::size_t>(descriptor.Depth, 1);
    if (size == 0 || size > kDeviceBytes / 16) return CUDA_ERROR_INVALID_VALUE;
    auto& array = state.create<Array>(handle, current_context());
    array.descriptor = descriptor;
    array.row_bytes = row_bytes;
    array.rows = rows;
    array.bytes.resize(size);
    return CUDA_SUCCESS;
  });
}

template <class T>
CUresult create_view(unsigned long long* handle, const CUDA_RESOURCE_DESC& backing) {
  return with_context([&](State& state) {
    state.create<T>(handle, current_context()).backing = backing;
    return CUDA_SUCCESS;
  });
}

}  // namespace

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* descriptor) {
  return create_array(array, *descriptor);
}

CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* descriptor) {
  return create_array(array, {descriptor->Width, descriptor->Height, 0, descriptor->Format,
                              descriptor->NumChannels, 0});
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR* descriptor, CUarray handle) {
  return with_object<Array>(
      handle, [&](State&, Array& array) { return answer(descriptor, array.descriptor); });
}

CUresult cuArrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR* descriptor, CUarray handle) {
  return with_object<Array>(handle, [&](State&, Array& array) {
    const CUDA_ARRAY3D_DESCRIPTOR& all = array.descriptor;
    return answer(descriptor,
                  CUDA_ARRAY_DESCRIPTOR{all.Width, all.Height, all.Format, all.NumChannels});
  });
}

CUresult cuArrayDestroy(CUarray array) { return destroy_object<Array>(Needs::context, array); }

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* backing,
                           const CUDA_TEXTURE_DESC* /*sampling*/,
                           const CUDA_RESOURCE_VIEW_DESC* /*view*/) {
  return create_view<Texture>(texture, *backing);
}

CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* backing, CUtexObject handle) {
  return with_context([&](State& state) {
    const auto* texture = state.get<Texture>(handle);
    return texture != nullptr ? answer(backing, texture->backing) : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuTexObjectDestroy(CUtexObject texture) {
  return destroy_object<Texture>(Needs::context, texture);
}
CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* backing) {
  return create_view<Surface>(surface, *backing);
}
CUresult cuSurfObjectDestroy(CUsurfObject surface) {
  return destroy_object<Surface>(Needs::context, surface);
}
