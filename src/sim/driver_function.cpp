// The simulated driver: what can be asked about a kernel, and set for it.

#include <algorithm>

#include "sim/code.hpp"
#include "sim/emulate/launch.hpp"
#include "text/bytes.hpp"

using namespace cuguard::sim;

namespace {

namespace emulate = cuguard::emulate;

CUresult with_kernel(const void* handle, const std::function<CUresult(State&, Kernel&)>& body) {
  return with_object<Kernel>(handle, body, CUDA_ERROR_INVALID_HANDLE);
}

CUresult name_of(const char** name, const void* handle) {
  return with_kernel(handle, [&](State& state, Kernel& kernel) {
    return answer(name, state.names.insert(kernel.name).first->c_str());
  });
}

CUresult find_parameter(const void* handle, std::size_t index, std::size_t* offset,
                        std::size_t* size) {
  return with_kernel(handle, [&](State&, Kernel& kernel) {
    if (index >= kernel.parameters.size()) return CUDA_ERROR_INVALID_VALUE;
    answer(size, kernel.parameters[index].size);
    return answer(offset, kernel.parameters[index].offset);
  });
}

CUresult get_attribute(int* value, CUfunction_attribute name, const void* handle) {
  return with_kernel(handle, [&](State& state, Kernel& kernel) {
    if (name >= CU_FUNC_ATTRIBUTE_MAX) return CUDA_ERROR_INVALID_VALUE;
    const emulate::Program* program = kernel.program(state);
    // clang-format off
    switch (name) {
      case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:         return answer(value, kernel.most_threads(state));
      case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:             return answer(value, kernel.static_shared_bytes(state));
      case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return answer(value, kernel.most_dynamic_bytes(state));
      case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:              return answer(value, program != nullptr ? program->kernel().frame_size : 0);
      case CU_FUNC_ATTRIBUTE_NUM_REGS:                      return answer(value, 32);
      case CU_FUNC_ATTRIBUTE_PTX_VERSION:                   return answer(value, kernel.module->ptx_architecture);
      case CU_FUNC_ATTRIBUTE_BINARY_VERSION:                return answer(value, kArchitecture);
      default:                                              break;
    }
    // clang-format on
    const int first = name == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT ? -1 : 0;
    return answer(value, kernel.attributes.try_emplace(name, first).first->second);
  });
}

CUresult set_attribute(const void* handle, CUfunction_attribute name, int value) {
  return with_kernel(handle, [&](State& state, Kernel& kernel) {
    const bool is_too_large =
        name == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
        (value < 0 || value > kMostSharedBytes - kernel.static_shared_bytes(state));
    if (is_too_large || name < CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
        name >= CU_FUNC_ATTRIBUTE_MAX) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    return answer(&kernel.attributes[name], value);
  });
}

CUresult accept_for(const void* handle) {
  return with_kernel(handle, [](State&, Kernel&) { return CUDA_SUCCESS; });
}

int resident_blocks(State& state, Kernel& kernel, int threads, std::size_t dynamic_bytes) {
  if (threads > kernel.most_threads(state) ||
      std::cmp_greater(dynamic_bytes, kernel.most_dynamic_bytes(state))) {
    return 0;
  }
  const std::size_t shared =
      emulate::kReservedSharedBytes + kernel.static_shared_bytes(state) + dynamic_bytes;
  return static_cast<int>(std::min<std::size_t>(
      {emulate::kBlocksPerMultiprocessor,
       emulate::kThreadsPerMultiprocessor / cuguard::round_up(threads, emulate::kLanes),
       kSharedBytesPerMultiprocessor / cuguard::round_up(shared, 128)}));
}

CUresult count_resident(int* blocks, CUfunction handle, int threads, std::size_t dynamic_bytes) {
  return with_kernel(handle, [&](State& state, Kernel& kernel) {
    return threads > 0 ? answer(blocks, resident_blocks(state, kernel, threads, dynamic_bytes))
                       : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult choose_block(int* grid, int* block, CUfunction handle, CUoccupancyB2DSize bytes_for,
                      std::size_t bytes, int limit) {
  int best = 0;
  for (int threads = limit > 0 ? std::min<int>(limit, emulate::kMostThreads)
                               : emulate::kMostThreads;
       threads > 0; threads = (threads - 1) / 32 * 32) {
    int blocks = 0;
    const CUresult status =
        count_resident(&blocks, handle, threads, bytes_for != nullptr ? bytes_for(threads) : bytes);
    if (status != CUDA_SUCCESS) return status;
    if (blocks * threads <= best) continue;
    best = blocks * threads;
    answer(grid, blocks * emulate::kMultiprocessors);
    answer(block, threads);
  }
  return CUDA_SUCCESS;
}

}  // namespace

CUresult cuFuncGetName(const char** name, CUfunction function) { return name_of(name, function); }
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  return find_parameter(function, index, offset, size);
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute name, CUfunction function) {
  return get_attribute(value, name, function);
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute name, int value) {
  return set_attribute(function, name, value);
}
CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache /*cache*/) {
  return accept_for(function);
}
CUresult cuFuncSetSharedMemConfig(CUfunction function, CUsharedconfig /*banks*/) {
  return accept_for(function);
}
CUresult cuFuncLoad(CUfunction function) { return accept_for(function); }
CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return with_kernel(function, [&](State&, Kernel& kernel) {
    return answer(module, reinterpret_cast<CUmodule>(kernel.module));
  });
}

CUresult cuKernelGetName(const char** name, CUkernel kernel) { return name_of(name, kernel); }
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* size) {
  return find_parameter(kernel, index, offset, size);
}
CUresult cuKernelGetAttribute(int* value, CUfunction_attribute name, CUkernel kernel,
                              CUdevice /*device*/) {
  return get_attribute(value, name, kernel);
}
CUresult cuKernelSetAttribute(CUfunction_attribute name, int value, CUkernel kernel,
                              CUdevice /*device*/) {
  return set_attribute(kernel, name, value);
}
CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache /*cache*/, CUdevice /*device*/) {
  return accept_for(kernel);
}
CUresult cuKernelGetFunction(CUfunction* function, CUkernel handle) {
  return with_kernel(handle, [&](State&, Kernel&) {
    return answer(function, reinterpret_cast<CUfunction>(handle));
  });
}
CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel handle) {
  return with_kernel(handle, [&](State&, Kernel& kernel) {
    return kernel.module->is_library ? answer(library, reinterpret_cast<CUlibrary>(kernel.module))
                                     : CUDA_ERROR_INVALID_HANDLE;
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t bytes) {
  return count_resident(blocks, function, threads, bytes);
}
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function,
                                                              int threads, size_t bytes,
                                                              unsigned /*flags*/) {
  return count_resident(blocks, function, threads, bytes);
}
CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction function,
                                          CUoccupancyB2DSize bytes_for, size_t bytes, int limit) {
  return choose_block(grid, block, function, bytes_for, bytes, limit);
}
CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, CUfunction function,
                                                   CUoccupancyB2DSize bytes_for, size_t bytes,
                                                   int limit, unsigned /*flags*/) {
  return choose_block(grid, block, function, bytes_for, bytes, limit);
}
CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, CUfunction function, int blocks,
                                                 int /*threads*/) {
  return with_kernel(function, [&](State& state, Kernel& kernel) {
    if (blocks <= 0) return CUDA_ERROR_INVALID_VALUE;
    const int share = static_cast<int>(kSharedBytesPerMultiprocessor / blocks / 128 * 128 -
                                       emulate::kReservedSharedBytes);
    return answer(bytes, std::clamp(share - kernel.static_shared_bytes(state), 0,
                                    kernel.most_dynamic_bytes(state)));
  });
}
