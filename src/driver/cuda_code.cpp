#include <array>
#include <bit>

#include "driver/cuda_driver.hpp"
#include "driver/entry_points.hpp"
#include "driver/graph_nodes.hpp"

namespace cuguard::driver {
namespace {

int attribute_of(std::uint64_t function, CUfunction_attribute attribute) {
  int value = 0;
  entry_points().cuFuncGetAttribute(&value, attribute, std::bit_cast<CUfunction>(function));
  return value;
}

// Calls `set` with the node's new parameters, if it has any. Returns false if that fails.
template <class Set>
bool replace_with(const GraphNode& node, const Replacer& replace, Set set) {
  Substitute substitute;
  replace(node, substitute);
  if (substitute.kernel == 0) return true;
  const auto& [grid, block, shared_bytes] = node.geometry;
  const CUDA_KERNEL_NODE_PARAMS launch{std::bit_cast<CUfunction>(substitute.kernel),
                                       grid.x,
                                       grid.y,
                                       grid.z,
                                       block.x,
                                       block.y,
                                       block.z,
                                       shared_bytes,
                                       substitute.arguments.data(),
                                       nullptr,
                                       nullptr,
                                       nullptr};
  return set(launch) == CUDA_SUCCESS;
}

bool replace_in(CUgraph graph, const Replacer& replace) {
  bool is_done = true;
  for (CUgraphNode node : handles_in(graph)) {
    if (CUgraph child = child_of(node)) is_done &= replace_in(child, replace);
    if (const std::optional<GraphNode> launch = launch_of(node)) {
      is_done &= replace_with(*launch, replace, [&](const CUDA_KERNEL_NODE_PARAMS& parameters) {
        return entry_points().cuGraphKernelNodeSetParams(node, &parameters);
      });
    }
  }
  return is_done;
}

// Gives `apply` a copy of the graph with the substitutes in it. Nothing if there can be no copy.
template <class Apply>
std::optional<bool> through_copy(std::uint64_t graph, const Replacer& replace, Apply apply) {
  CUgraph copy = nullptr;
  if (entry_points().cuGraphClone(&copy, std::bit_cast<CUgraph>(graph)) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  const bool is_whole = replace_in(copy, replace);
  const bool is_applied = apply(copy) == CUDA_SUCCESS;
  entry_points().cuGraphDestroy(copy);
  return is_whole && is_applied;
}

class CudaCode final : public Code {
 public:
  std::optional<KernelTraits> traits_of(std::uint64_t kernel) override {
    KernelTraits traits{kernel, library_of(kernel)};
    if (traits.code != 0) {
      CUfunction function = nullptr;
      entry_points().cuKernelGetFunction(&function, std::bit_cast<CUkernel>(kernel));
      traits.function = std::bit_cast<std::uint64_t>(function);
    } else {
      traits.code = module_of(kernel);
    }
    if (traits.function == 0) return std::nullopt;
    traits.source_architecture = attribute_of(traits.function, CU_FUNC_ATTRIBUTE_PTX_VERSION);
    traits.architecture = attribute_of(traits.function, CU_FUNC_ATTRIBUTE_BINARY_VERSION);
    traits.registers = attribute_of(traits.function, CU_FUNC_ATTRIBUTE_NUM_REGS);
    traits.most_threads = attribute_of(traits.function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    traits.local_bytes = attribute_of(traits.function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    return traits.most_threads != 0 ? std::optional(traits) : std::nullopt;
  }

  std::uint64_t library_of(std::uint64_t kernel) override {
    CUlibrary library = nullptr;
    entry_points().cuKernelGetLibrary(&library, std::bit_cast<CUkernel>(kernel));
    return std::bit_cast<std::uint64_t>(library);
  }

  std::uint64_t module_of(std::uint64_t function) override {
    CUmodule module = nullptr;
    entry_points().cuFuncGetModule(&module, std::bit_cast<CUfunction>(function));
    return std::bit_cast<std::uint64_t>(module);
  }

  Range variable_beside(const KernelTraits& kernel, const std::string& symbol) override {
    CUdeviceptr address = 0;
    std::size_t size = 0;
    entry_points().cuModuleGetGlobal(
        &address, &size, std::bit_cast<CUmodule>(module_of(kernel.function)), symbol.c_str());
    return {address, size};
  }

  LoadedKernel load(const std::string& ptx, const std::string& symbol) override {
    const EntryPoints& cuda = entry_points();
    std::array<char, 256> log{};
    std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    std::array<void*, 2> values{log.data(), std::bit_cast<void*>(log.size() - 1)};
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    CUresult status = cuda.cuModuleLoadDataEx(&module, ptx.c_str(), options.size(), options.data(),
                                              values.data());
    if (status == CUDA_SUCCESS) {
      status = cuda.cuModuleGetFunction(&function, module, symbol.c_str());
      if (status != CUDA_SUCCESS) cuda.cuModuleUnload(module);
    }
    if (status == CUDA_SUCCESS) {
      return {std::bit_cast<std::uint64_t>(module), std::bit_cast<std::uint64_t>(function)};
    }
    const std::string text = log.data();
    return {.failure =
                text.empty() ? cuda_driver().name_of(status) : text.substr(0, text.find('\n'))};
  }

  void unload(std::uint64_t module) override {
    entry_points().cuModuleUnload(std::bit_cast<CUmodule>(module));
  }

  void copy_attributes(std::uint64_t from, std::uint64_t to) override {
    for (const CUfunction_attribute attribute :
         {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
          CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
          CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
          CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
          CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
          CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE}) {
      const int value = attribute_of(from, attribute);
      if (value != attribute_of(to, attribute)) {
        entry_points().cuFuncSetAttribute(std::bit_cast<CUfunction>(to), attribute, value);
      }
    }
  }

  std::uint64_t share(void* memory, std::size_t size) override {
    CUdeviceptr address = 0;
    if (entry_points().cuMemHostRegister(memory, size, CU_MEMHOSTREGISTER_DEVICEMAP) ==
        CUDA_SUCCESS) {
      entry_points().cuMemHostGetDevicePointer(&address, memory, 0);
    }
    return address;
  }

  // An update does not need the handles of the graph that the executable one was made from, which
  // may be gone. But a graph that allocates, or has conditions, cannot be copied for one.
  bool replace_kernels(std::uint64_t executable, std::uint64_t graph,
                       const Replacer& replace) override {
    const auto outcome = through_copy(graph, replace, [&](CUgraph copy) {
      CUgraphExecUpdateResultInfo result{};
      return entry_points().cuGraphExecUpdate(std::bit_cast<CUgraphExec>(executable), copy,
                                              &result);
    });
    if (outcome) return *outcome;
    bool is_done = true;
    for (CUgraphNode node : handles_in(std::bit_cast<CUgraph>(graph))) {
      if (CUgraph child = child_of(node)) {
        is_done &= replace_kernels_of_child(executable, std::bit_cast<std::uint64_t>(node),
                                            std::bit_cast<std::uint64_t>(child), replace);
      }
      if (const auto launch = launch_of(node)) {
        is_done &= replace_kernel(executable, *launch, replace);
      }
    }
    return is_done;
  }

  bool replace_kernels_of_child(std::uint64_t executable, std::uint64_t node, std::uint64_t child,
                                const Replacer& replace) override {
    const auto apply = [&](CUgraph copy) {
      return entry_points().cuGraphExecChildGraphNodeSetParams(
          std::bit_cast<CUgraphExec>(executable), std::bit_cast<CUgraphNode>(node), copy);
    };
    return through_copy(child, replace, apply).value_or(false);
  }

  bool replace_kernel(std::uint64_t executable, const GraphNode& node,
                      const Replacer& replace) override {
    return replace_with(node, replace, [&](const CUDA_KERNEL_NODE_PARAMS& parameters) {
      return entry_points().cuGraphExecKernelNodeSetParams(std::bit_cast<CUgraphExec>(executable),
                                                           std::bit_cast<CUgraphNode>(node.handle),
                                                           &parameters);
    });
  }
};

constinit CudaCode code_instance;

}  // namespace

Code& cuda_code() { return code_instance; }

}  // namespace cuguard::driver
