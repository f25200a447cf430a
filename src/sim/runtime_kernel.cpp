// The simulated runtime: launches, and questions about kernels and libraries.

#include <array>
#include <cstring>

#include "sim/runtime.hpp"
#include "sim/state.hpp"

using namespace cuguard::sim;

namespace {

struct Configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared = 0;
  cudaStream_t stream = nullptr;
};

// A launch's arguments may themselves launch.
constexpr std::size_t kMostNested = 16;
thread_local std::array<Configuration, kMostNested> configurations;
constinit thread_local std::size_t pushed = 0;

template <class Body>
int about(const void* symbol, Body body) {
  if (is_in_callback()) return cudaErrorNotPermitted;
  CUfunction kernel = find_kernel(symbol);
  return kernel != nullptr ? static_cast<int>(body(kernel)) : cudaErrorInvalidDeviceFunction;
}

int launch(const void* symbol, dim3 grid, dim3 block, void** arguments, std::size_t shared,
           cudaStream_t stream) {
  return about(symbol, [&](CUfunction kernel) {
    return cuLaunchKernel(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                          std::min<std::size_t>(shared, UINT32_MAX), stream, arguments, nullptr);
  });
}

// Only the fields that every release has.
CUresult describe_kernel(cudaFuncAttributes* attributes, CUfunction kernel) {
  if (attributes == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto attribute = [&](CUfunction_attribute name) {
    int value = 0;
    cuFuncGetAttribute(&value, name, kernel);
    return value;
  };
  std::memset(attributes, 0, offsetof(cudaFuncAttributes, preferredShmemCarveout));
  attributes->sharedSizeBytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  attributes->localSizeBytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  attributes->maxThreadsPerBlock = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  attributes->numRegs = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS);
  attributes->ptxVersion = attribute(CU_FUNC_ATTRIBUTE_PTX_VERSION);
  attributes->binaryVersion = attribute(CU_FUNC_ATTRIBUTE_BINARY_VERSION);
  attributes->maxDynamicSharedSizeBytes =
      attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  attributes->preferredShmemCarveout =
      attribute(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
  return CUDA_SUCCESS;
}

int symbol_address(void** address, std::size_t* size, const void* symbol) {
  std::size_t bytes = 0;
  const CUdeviceptr found = find_variable(symbol, bytes);
  if (found == 0) return cudaErrorInvalidSymbol;
  answer(address, reinterpret_cast<void*>(found));
  answer(size, bytes);
  return cudaSuccess;
}

}  // namespace

extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  configurations[pushed++ % kMostNested] = {grid, block, shared, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared,
                                       cudaStream_t* stream) {
  const Configuration& configuration = configurations[--pushed % kMostNested];
  *grid = configuration.grid;
  *block = configuration.block;
  *shared = configuration.shared;
  *stream = configuration.stream;
  return cudaSuccess;
}

// A kernel's handle is the address of its host function.
cudaError_t __cudaGetKernel(const void** kernel, const void* host_function) {
  *kernel = host_function;
  return cudaSuccess;
}

#define CUGUARD_LAUNCH(function)                                                               \
  CUGUARD_FORWARD(function,                                                                    \
                  (const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared, \
                   cudaStream_t stream),                                                       \
                  launch(kernel, grid, block, arguments, shared, stream))

CUGUARD_LAUNCH(__cudaLaunchKernel)
CUGUARD_LAUNCH(__cudaLaunchKernel_ptsz)
CUGUARD_LAUNCH(cudaLaunchKernel)
CUGUARD_LAUNCH(cudaLaunchCooperativeKernel)

}  // extern "C"

CUGUARD_FORWARD(cudaLaunchKernelExC,
                (const cudaLaunchConfig_t* config, const void* kernel, void** arguments),
                launch(kernel, config->gridDim, config->blockDim, arguments,
                       config->dynamicSmemBytes, config->stream))
CUGUARD_FORWARD(cudaLibraryLoadData,
                (cudaLibrary_t * library, const void* image, cudaJitOption*, void**, unsigned,
                 cudaLibraryOption*, void**, unsigned),
                cuLibraryLoadData(library, image, nullptr, nullptr, 0, nullptr, nullptr, 0))
CUGUARD_FORWARD(cudaLibraryGetKernel,
                (cudaKernel_t * kernel, cudaLibrary_t library, const char* name),
                cuLibraryGetKernel(kernel, library, name))
CUGUARD_FORWARD(cudaLibraryUnload, (cudaLibrary_t library), cuLibraryUnload(library))
CUGUARD_FORWARD(cudaGetSymbolAddress, (void** address, const void* symbol),
                symbol_address(address, nullptr, symbol))
CUGUARD_FORWARD(cudaGetSymbolSize, (size_t * size, const void* symbol),
                symbol_address(nullptr, size, symbol))
CUGUARD_FORWARD(cudaLibraryLoadFromFile,
                (cudaLibrary_t * library, const char* path, cudaJitOption*, void**, unsigned,
                 cudaLibraryOption*, void**, unsigned),
                cuLibraryLoadFromFile(library, path, nullptr, nullptr, 0, nullptr, nullptr, 0))
CUGUARD_FORWARD(cudaLibraryGetGlobal,
                (void** address, size_t* size, cudaLibrary_t library, const char* name),
                cuLibraryGetGlobal(result_at(address), size, library, name))
CUGUARD_FORWARD(cudaLibraryGetManaged,
                (void** address, size_t* size, cudaLibrary_t library, const char* name),
                cuLibraryGetManaged(result_at(address), size, library, name))
CUGUARD_FORWARD(cudaLibraryGetKernelCount, (unsigned* count, cudaLibrary_t library),
                cuLibraryGetKernelCount(count, library))
CUGUARD_FORWARD(cudaLibraryEnumerateKernels,
                (cudaKernel_t * kernels, unsigned room, cudaLibrary_t library),
                cuLibraryEnumerateKernels(kernels, room, library))

// Defines a function whose parameter `symbol` is a kernel, as a call of the driver with `kernel`.
#define CUGUARD_ABOUT_KERNEL(function, parameters, call) \
  CUGUARD_FORWARD(function, parameters,                  \
                  about(symbol, [&]([[maybe_unused]] CUfunction kernel) { return call; }))

CUGUARD_ABOUT_KERNEL(cudaGetFuncBySymbol, (cudaFunction_t * result, const void* symbol),
                     answer(result, kernel))
CUGUARD_ABOUT_KERNEL(cudaGetKernel, (cudaKernel_t * result, const void* symbol),
                     answer(result, reinterpret_cast<cudaKernel_t>(kernel)))
CUGUARD_ABOUT_KERNEL(cudaFuncGetName, (const char** name, const void* symbol),
                     cuFuncGetName(name, kernel))
CUGUARD_ABOUT_KERNEL(cudaFuncGetParamInfo,
                     (const void* symbol, size_t index, size_t* offset, size_t* size),
                     cuFuncGetParamInfo(kernel, index, offset, size))
CUGUARD_ABOUT_KERNEL(cudaFuncGetAttributes, (cudaFuncAttributes * attributes, const void* symbol),
                     describe_kernel(attributes, kernel))
CUGUARD_ABOUT_KERNEL(cudaFuncSetAttribute, (const void* symbol, cudaFuncAttribute name, int value),
                     cuFuncSetAttribute(kernel, static_cast<CUfunction_attribute>(name), value))
CUGUARD_ABOUT_KERNEL(cudaKernelSetAttributeForDevice,
                     (cudaKernel_t symbol, cudaFuncAttribute name, int value, int),
                     cuFuncSetAttribute(kernel, static_cast<CUfunction_attribute>(name), value))
CUGUARD_ABOUT_KERNEL(cudaFuncSetCacheConfig, (const void* symbol, cudaFuncCache), CUDA_SUCCESS)
CUGUARD_ABOUT_KERNEL(cudaFuncSetSharedMemConfig, (const void* symbol, cudaSharedMemConfig),
                     CUDA_SUCCESS)
CUGUARD_ABOUT_KERNEL(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
                     (int* blocks, const void* symbol, int threads, size_t bytes),
                     cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, bytes))
CUGUARD_ABOUT_KERNEL(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
                     (int* blocks, const void* symbol, int threads, size_t bytes, unsigned),
                     cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, bytes))
CUGUARD_ABOUT_KERNEL(cudaOccupancyAvailableDynamicSMemPerBlock,
                     (size_t * bytes, const void* symbol, int blocks, int threads),
                     cuOccupancyAvailableDynamicSMemPerBlock(bytes, kernel, blocks, threads))
