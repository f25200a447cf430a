// The simulated runtime: the calls that nvcc generates, and launches.

#include <array>
#include <map>

#include "sim/runtime.hpp"
#include "sim/state.hpp"

using namespace cuguard::sim;

namespace {

struct Binary {
  const void* image;
  CUmodule module = nullptr;
};

struct Entry {
  Binary* binary = nullptr;
  const char* name = nullptr;
  CUfunction function = nullptr;
};

struct Variable {
  std::size_t size = 0;
  CUdeviceptr address = 0;
};

struct Registry {
  std::mutex mutex;
  std::map<const void*, Entry> kernels;  // By the address of the host function.
  std::map<const void*, Variable> variables;
};

Registry& registry() {
  static auto* instance = new Registry();
  return *instance;
}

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

CUDA_KERNEL_NODE_PARAMS to_driver(const cudaKernelNodeParams& p) {
  return {find_kernel(p.func), p.gridDim.x,  p.gridDim.y,  p.gridDim.z,
          p.blockDim.x,        p.blockDim.y, p.blockDim.z, p.sharedMemBytes,
          p.kernelParams,      p.extra,      nullptr,      nullptr};
}

int launch(const void* function, dim3 grid, dim3 block, void** arguments, std::size_t shared,
           cudaStream_t stream) {
  CUfunction kernel = find_kernel(function);
  if (kernel == nullptr) return cudaErrorInvalidDeviceFunction;
  return cuLaunchKernel(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream,
                        arguments, nullptr);
}

int describe_kernel(cudaFuncAttributes& attributes) {
  attributes = {};
  attributes.maxThreadsPerBlock = 1024;
  attributes.numRegs = 32;
  attributes.ptxVersion = attributes.binaryVersion = 90;
  return cudaSuccess;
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

CUfunction cuguard::sim::find_kernel(const void* function) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().kernels.find(function);
  if (found == registry().kernels.end()) {
    // It may be the handle of a library's kernel.
    auto* const handle = static_cast<CUfunction>(const_cast<void*>(function));
    const char* name = nullptr;
    return cuFuncGetName(&name, handle) == CUDA_SUCCESS ? handle : nullptr;
  }
  Entry& entry = found->second;
  if (entry.binary->module == nullptr) cuModuleLoadData(&entry.binary->module, entry.binary->image);
  if (entry.function == nullptr) {
    cuModuleGetFunction(&entry.function, entry.binary->module, entry.name);
  }
  return entry.function;
}

CUdeviceptr cuguard::sim::find_variable(const void* symbol, std::size_t& size) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().variables.find(symbol);
  if (found == registry().variables.end()) return 0;
  Variable& variable = found->second;
  if (variable.address == 0) {
    with(Needs::driver, [&](State& state) {
      return state.allocate(variable.size, Memory::variable, &variable.address);
    });
  }
  size = variable.size;
  return variable.address;
}

extern "C" {

Binary* __cudaRegisterFatBinary(const void* image) { return new Binary{image}; }
void __cudaRegisterFatBinaryEnd(Binary* /*binary*/) {}
char __cudaInitModule(Binary* /*binary*/) { return 1; }

// No lock: this runs at exit, also in a child that was forked while another thread held it.
void __cudaUnregisterFatBinary(Binary* /*binary*/) {}

void __cudaRegisterFunction(Binary* binary, const void* host_function, char* /*device_function*/,
                            const char* name) {
  const std::lock_guard lock(registry().mutex);
  registry().kernels[host_function] = {binary, name};
}

void __cudaRegisterVar(Binary* /*binary*/, const void* host_variable, char* /*device_address*/,
                       const char* /*name*/, int /*is_extern*/, size_t size) {
  const std::lock_guard lock(registry().mutex);
  registry().variables[host_variable] = {size};
}

void __cudaRegisterManagedVar(Binary* /*binary*/, void** pointer, char* /*device_address*/,
                              const char* /*name*/, int /*is_extern*/, size_t size) {
  with(Needs::nothing, [&](State& state) {
    return state.allocate(size, Memory::managed_variable, result_at(pointer));
  });
  const std::lock_guard lock(registry().mutex);
  registry().variables[*pointer] = {size, address_of(*pointer)};
}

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

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* dependencies, size_t count,
                                   const cudaKernelNodeParams* parameters) {
  return run([&] {
    const CUDA_KERNEL_NODE_PARAMS converted = to_driver(*parameters);
    return cuGraphAddKernelNode(node, graph, dependencies, count, &converted);
  });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* parameters) {
  return run([&] {
    const CUDA_KERNEL_NODE_PARAMS converted = to_driver(*parameters);
    return cuGraphExecKernelNodeSetParams(executable, node, &converted);
  });
}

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
CUGUARD_FORWARD(cudaFuncGetAttributes, (cudaFuncAttributes * attributes, const void*),
                describe_kernel(*attributes))
CUGUARD_FORWARD(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
                (int* blocks, const void*, int threads, size_t),
                answer(blocks, 2048 / std::max(threads, 64)))
CUGUARD_FORWARD(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
                (int* blocks, const void*, int threads, size_t, unsigned),
                answer(blocks, 2048 / std::max(threads, 64)))
CUGUARD_NO_EFFECT(cudaFuncSetAttribute, (const void*, cudaFuncAttribute, int))
CUGUARD_NO_EFFECT(cudaFuncSetCacheConfig, (const void*, cudaFuncCache))
