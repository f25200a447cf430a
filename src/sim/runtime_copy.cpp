// The simulated runtime: copies and memsets.

#include "sim/copy_shape.hpp"
#include "sim/runtime.hpp"
#include "sim/state.hpp"

using namespace cuguard::sim;

namespace {

// Nothing for a function that takes no stream.
using Queue = std::optional<cudaStream_t>;

// Calls the driver's function that takes a stream only if the runtime's does.
template <auto kPlain, auto kAsync, class... Given>
CUresult on(Queue stream, Given... given) {
  return stream ? kAsync(given..., *stream) : kPlain(given...);
}

CUmemorytype type_of(cudaMemcpyKind kind, bool is_destination) {
  if (kind == cudaMemcpyDefault) return CU_MEMORYTYPE_UNIFIED;
  const bool is_device = kind == cudaMemcpyDeviceToDevice ||
                         kind == (is_destination ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost);
  return is_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
}

CopySide to(const void* pointer, cudaMemcpyKind kind, std::size_t pitch = 0) {
  return {type_of(kind, true), address_of(pointer), pitch};
}

CopySide from(const void* pointer, cudaMemcpyKind kind, std::size_t pitch = 0) {
  return {type_of(kind, false), address_of(pointer), pitch};
}

CopySide in_array(cudaArray_const_t array, std::size_t x, std::size_t y, std::size_t z = 0) {
  return {CU_MEMORYTYPE_ARRAY,
          0,
          0,
          0,
          reinterpret_cast<CUarray>(const_cast<cudaArray_t>(array)),
          x,
          y,
          z};
}

int copy_shape(const CUDA_MEMCPY3D& shape, cudaMemcpyKind kind, Queue stream) {
  if (static_cast<unsigned>(kind) > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
  const auto is_too_narrow = [&](const CopySide& side) {
    return shape.Height > 1 && side.type != CU_MEMORYTYPE_ARRAY && side.pitch < shape.WidthInBytes;
  };
  if (is_too_narrow(destination_of(shape)) || is_too_narrow(source_of(shape))) {
    return cudaErrorInvalidPitchValue;
  }
  return on<cuMemcpy3D, cuMemcpy3DAsync>(stream, &shape);
}

int copy(void* destination, const void* source, std::size_t size, cudaMemcpyKind kind,
         Queue stream) {
  if (size == 0) return cudaSuccess;
  switch (kind) {
    case cudaMemcpyHostToDevice:
      return on<cuMemcpyHtoD, cuMemcpyHtoDAsync>(stream, address_of(destination), source, size);
    case cudaMemcpyDeviceToHost:
      return on<cuMemcpyDtoH, cuMemcpyDtoHAsync>(stream, destination, address_of(source), size);
    case cudaMemcpyDeviceToDevice:
      return on<cuMemcpyDtoD, cuMemcpyDtoDAsync>(stream, address_of(destination),
                                                 address_of(source), size);
    case cudaMemcpyDefault:
      return on<cuMemcpy, cuMemcpyAsync>(stream, address_of(destination), address_of(source), size);
    default:
      return copy_shape(shape_of(destination, source, size, kind), kind, stream);
  }
}

int copy_symbol(const void* symbol, void* other, bool is_to_symbol, std::size_t size,
                std::size_t offset, cudaMemcpyKind kind, Queue stream) {
  std::size_t symbol_size = 0;
  auto* variable = reinterpret_cast<char*>(find_variable(symbol, symbol_size));
  if (variable == nullptr) return cudaErrorInvalidSymbol;
  if (offset > symbol_size || size > symbol_size - offset) return cudaErrorInvalidValue;
  if (type_of(kind, is_to_symbol) == CU_MEMORYTYPE_HOST) return cudaErrorInvalidMemcpyDirection;
  return is_to_symbol ? copy(variable + offset, other, size, kind, stream)
                      : copy(other, variable + offset, size, kind, stream);
}

std::size_t element_size(cudaArray_t handle) {
  std::size_t size = 1;
  with(Needs::driver, [&](State& state) {
    if (const auto* array = state.get<Array>(handle)) {
      size = array->row_bytes / array->descriptor.Width;
    }
    return CUDA_SUCCESS;
  });
  return size;
}

CUresult set_3d(const cudaPitchedPtr& memory, int value, cudaExtent extent, Queue stream) {
  CUresult status = CUDA_SUCCESS;
  for (std::size_t z = 0; z < extent.depth && status == CUDA_SUCCESS; ++z) {
    status = on<cuMemsetD2D8, cuMemsetD2D8Async>(
        stream, address_of(memory.ptr) + z * memory.pitch * memory.ysize, memory.pitch, value,
        extent.width, extent.height);
  }
  return status;
}

}  // namespace

// Where an array takes part, widths are in its elements.
CUDA_MEMCPY3D cuguard::sim::shape_of(const cudaMemcpy3DParms& p) {
  const std::size_t element = element_size(p.dstArray != nullptr ? p.dstArray : p.srcArray);
  const auto side = [&](cudaArray_t array, const cudaPitchedPtr& memory, cudaPos at,
                        bool is_destination) {
    if (array != nullptr) return in_array(array, at.x * element, at.y, at.z);
    return CopySide{type_of(p.kind, is_destination),
                    address_of(memory.ptr),
                    memory.pitch,
                    memory.ysize,
                    nullptr,
                    at.x,
                    at.y,
                    at.z};
  };
  return make_copy(side(p.dstArray, p.dstPtr, p.dstPos, true),
                   side(p.srcArray, p.srcPtr, p.srcPos, false), p.extent.width * element,
                   p.extent.height, p.extent.depth);
}

CUDA_MEMCPY3D cuguard::sim::shape_of(void* destination, const void* source, std::size_t size,
                                     cudaMemcpyKind kind) {
  return make_copy(to(destination, kind), from(source, kind), size);
}

#define CUGUARD_UNPACK(...) __VA_ARGS__

// Defines a function and its Async twin, whose last parameter is `stream`.
#define CUGUARD_FORWARD_BOTH(function, parameters, ...)                              \
  CUGUARD_FORWARD(function##Async, (CUGUARD_UNPACK parameters, cudaStream_t stream), \
                  (__VA_ARGS__))                                                     \
  cudaError_t function parameters {                                                  \
    const Queue stream;                                                              \
    return run([&] { return __VA_ARGS__; });                                         \
  }

CUGUARD_FORWARD_BOTH(cudaMemcpy,
                     (void* destination, const void* source, size_t size, cudaMemcpyKind kind),
                     copy(destination, source, size, kind, stream))
CUGUARD_FORWARD_BOTH(cudaMemcpyPeer, (void* destination, int, const void* source, int, size_t size),
                     on<cuMemcpyPeer, cuMemcpyPeerAsync>(stream, address_of(destination), nullptr,
                                                         address_of(source), nullptr, size))
CUGUARD_FORWARD_BOTH(cudaMemcpyToSymbol,
                     (const void* symbol, const void* source, size_t size, size_t offset,
                      cudaMemcpyKind kind),
                     copy_symbol(symbol, const_cast<void*>(source), true, size, offset, kind,
                                 stream))
CUGUARD_FORWARD_BOTH(cudaMemcpyFromSymbol,
                     (void* destination, const void* symbol, size_t size, size_t offset,
                      cudaMemcpyKind kind),
                     copy_symbol(symbol, destination, false, size, offset, kind, stream))
CUGUARD_FORWARD_BOTH(cudaMemcpy2D,
                     (void* destination, size_t to_pitch, const void* source, size_t from_pitch,
                      size_t width, size_t height, cudaMemcpyKind kind),
                     copy_shape(make_copy(to(destination, kind, to_pitch),
                                          from(source, kind, from_pitch), width, height),
                                kind, stream))
CUGUARD_FORWARD_BOTH(cudaMemcpy2DToArray,
                     (cudaArray_t array, size_t x, size_t y, const void* source, size_t pitch,
                      size_t width, size_t height, cudaMemcpyKind kind),
                     copy_shape(make_copy(in_array(array, x, y), from(source, kind, pitch), width,
                                          height),
                                kind, stream))
CUGUARD_FORWARD_BOTH(cudaMemcpy2DFromArray,
                     (void* destination, size_t pitch, cudaArray_const_t array, size_t x, size_t y,
                      size_t width, size_t height, cudaMemcpyKind kind),
                     copy_shape(make_copy(to(destination, kind, pitch), in_array(array, x, y),
                                          width, height),
                                kind, stream))
CUGUARD_FORWARD_BOTH(cudaMemcpy3D, (const cudaMemcpy3DParms* parameters),
                     copy_shape(shape_of(*parameters), parameters->kind, stream))
CUGUARD_FORWARD_BOTH(cudaMemset, (void* pointer, int value, size_t size),
                     on<cuMemsetD8, cuMemsetD8Async>(stream, address_of(pointer), value, size))
CUGUARD_FORWARD_BOTH(cudaMemset2D,
                     (void* pointer, size_t pitch, int value, size_t width, size_t height),
                     on<cuMemsetD2D8, cuMemsetD2D8Async>(stream, address_of(pointer), pitch, value,
                                                         width, height))
CUGUARD_FORWARD_BOTH(cudaMemset3D, (cudaPitchedPtr memory, int value, cudaExtent extent),
                     set_3d(memory, value, extent, stream))
