#include "driver/graph_nodes.hpp"

#include <bit>

#include "driver/entry_points.hpp"

namespace cuguard::driver {
namespace {

std::uint64_t address_in(CUmemorytype type, const void* host, CUdeviceptr device) {
  if (type == CU_MEMORYTYPE_ARRAY) return 0;
  return type == CU_MEMORYTYPE_HOST ? std::bit_cast<std::uint64_t>(host) : device;
}

// The program may give either kind of handle as a `func`.
std::uint64_t code_of(const CUDA_KERNEL_NODE_PARAMS& launch, std::uint64_t kernel) {
  CUlibrary library = nullptr;
  if (entry_points().cuKernelGetLibrary(&library, std::bit_cast<CUkernel>(kernel)) ==
      CUDA_SUCCESS) {
    return std::bit_cast<std::uint64_t>(library);
  }
  CUmodule module = nullptr;
  entry_points().cuFuncGetModule(&module, launch.func);
  return std::bit_cast<std::uint64_t>(module);
}

template <class Parameters, class Getter>
std::optional<Parameters> parameters_of(CUgraphNode node, const Getter& get) {
  Parameters parameters{};
  return get(node, &parameters) == CUDA_SUCCESS ? std::optional(parameters) : std::nullopt;
}

std::vector<GraphNode> work_of_node(CUgraphNode node) {
  const EntryPoints& cuda = entry_points();
  auto type = CU_GRAPH_NODE_TYPE_EMPTY;
  cuda.cuGraphNodeGetType(node, &type);
  if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
    const auto launch =
        parameters_of<CUDA_KERNEL_NODE_PARAMS>(node, cuda.cuGraphKernelNodeGetParams);
    if (!launch) return {};
    GraphNode work = work_of(*launch);
    // A library's kernel has a function too, whose module the program has never heard of.
    if (launch->kern != nullptr) {
      work.code = code_of(*launch, std::bit_cast<std::uint64_t>(launch->kern));
    }
    return {work};
  }
  if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    const auto copy = parameters_of<CUDA_MEMCPY3D>(node, cuda.cuGraphMemcpyNodeGetParams);
    if (copy) return {work_of(*copy)};
  } else if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
    const auto set = parameters_of<CUDA_MEMSET_NODE_PARAMS>(node, cuda.cuGraphMemsetNodeGetParams);
    if (set) return {work_of(*set)};
  } else if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
    const auto block =
        parameters_of<CUDA_MEM_ALLOC_NODE_PARAMS>(node, cuda.cuGraphMemAllocNodeGetParams);
    if (block) return {{.handle = 0, .allocated = block->dptr}};
  } else if (type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
    const auto block = parameters_of<CUdeviceptr>(node, cuda.cuGraphMemFreeNodeGetParams);
    if (block) return {{.handle = 0, .freed = *block}};
  } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
    const auto child = parameters_of<CUgraph>(node, cuda.cuGraphChildGraphNodeGetGraph);
    if (child) return work_of(*child);
  }
  return {};
}

}  // namespace

Arguments arguments_of(void** parameters, void** extra) {
  if (parameters != nullptr) return {parameters, {}};
  const char* buffer = nullptr;
  std::size_t size = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const char*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1] != nullptr) {
      size = *static_cast<const std::size_t*>(extra[1]);
    }
  }
  return {nullptr, {buffer, buffer != nullptr ? size : 0}};
}

GraphNode work_of(const CUDA_KERNEL_NODE_PARAMS& launch) {
  const auto kernel = launch.func != nullptr ? std::bit_cast<std::uint64_t>(launch.func)
                                             : std::bit_cast<std::uint64_t>(launch.kern);
  return {0, kernel, arguments_of(launch.kernelParams, launch.extra), code_of(launch, kernel)};
}

GraphNode work_of(const CUDA_MEMCPY3D& copy) {
  return {.handle = 0,
          .addresses = {address_in(copy.dstMemoryType, copy.dstHost, copy.dstDevice),
                        address_in(copy.srcMemoryType, copy.srcHost, copy.srcDevice)}};
}

GraphNode work_of(const CUDA_MEMSET_NODE_PARAMS& set) {
  return {.handle = 0, .addresses = {set.dst}};
}

std::vector<GraphNode> work_of(CUgraph graph) {
  const auto& get_nodes = entry_points().cuGraphGetNodes;
  std::size_t count = 0;
  if (get_nodes(graph, nullptr, &count) != CUDA_SUCCESS || count == 0) return {};
  std::vector<CUgraphNode> nodes(count);
  if (get_nodes(graph, nodes.data(), &count) != CUDA_SUCCESS) return {};
  std::vector<GraphNode> all;
  for (CUgraphNode node : nodes) {
    for (GraphNode& work : work_of_node(node)) {
      work.handle = std::bit_cast<std::uint64_t>(node);
      all.push_back(std::move(work));
    }
  }
  return all;
}

}  // namespace cuguard::driver
