#include "driver/graph_nodes.hpp"

#include <bit>

#include "driver/cuda_driver.hpp"
#include "driver/entry_points.hpp"

namespace cuguard::driver {
namespace {

std::uint64_t address_in(CUmemorytype type, const void* host, CUdeviceptr device) {
  if (type == CU_MEMORYTYPE_ARRAY) return 0;
  return type == CU_MEMORYTYPE_HOST ? std::bit_cast<std::uint64_t>(host) : device;
}

// The program may give either kind of handle as a `func`.
std::uint64_t code_of(std::uint64_t kernel) {
  const std::uint64_t library = cuda_code().library_of(kernel);
  return library != 0 ? library : cuda_code().module_of(kernel);
}

CUgraphNodeType type_of(CUgraphNode node) {
  auto type = CU_GRAPH_NODE_TYPE_EMPTY;
  entry_points().cuGraphNodeGetType(node, &type);
  return type;
}

template <class Parameters, class Getter>
std::optional<Parameters> parameters_of(CUgraphNode node, const Getter& get) {
  Parameters parameters{};
  return get(node, &parameters) == CUDA_SUCCESS ? std::optional(parameters) : std::nullopt;
}

std::vector<GraphNode> work_of_node(CUgraphNode node) {
  const EntryPoints& cuda = entry_points();
  const CUgraphNodeType type = type_of(node);
  if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
    if (const auto launch = launch_of(node)) return {*launch};
  } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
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
  } else if (CUgraph child = child_of(node)) {
    return work_of(child);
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
  GraphNode work{0, kernel, arguments_of(launch.kernelParams, launch.extra), code_of(kernel)};
  work.geometry = {{launch.gridDimX, launch.gridDimY, launch.gridDimZ},
                   {launch.blockDimX, launch.blockDimY, launch.blockDimZ},
                   launch.sharedMemBytes};
  return work;
}

std::optional<GraphNode> launch_of(CUgraphNode node) {
  if (type_of(node) != CU_GRAPH_NODE_TYPE_KERNEL) return std::nullopt;
  auto launch =
      parameters_of<CUDA_KERNEL_NODE_PARAMS>(node, entry_points().cuGraphKernelNodeGetParams);
  if (!launch) return std::nullopt;
  // A library's kernel has a function too, whose module the program has never heard of.
  if (launch->kern != nullptr) launch->func = nullptr;
  GraphNode work = work_of(*launch);
  work.handle = std::bit_cast<std::uint64_t>(node);
  work.context = std::bit_cast<ContextId>(launch->ctx);
  return work;
}

CUgraph child_of(CUgraphNode node) {
  if (type_of(node) != CU_GRAPH_NODE_TYPE_GRAPH) return nullptr;
  return parameters_of<CUgraph>(node, entry_points().cuGraphChildGraphNodeGetGraph)
      .value_or(nullptr);
}

GraphNode work_of(const CUDA_MEMCPY3D& copy) {
  return {.handle = 0,
          .addresses = {address_in(copy.dstMemoryType, copy.dstHost, copy.dstDevice),
                        address_in(copy.srcMemoryType, copy.srcHost, copy.srcDevice)}};
}

GraphNode work_of(const CUDA_MEMSET_NODE_PARAMS& set) {
  return {.handle = 0, .addresses = {set.dst}};
}

std::vector<CUgraphNode> handles_in(CUgraph graph) {
  const auto& get_nodes = entry_points().cuGraphGetNodes;
  std::size_t count = 0;
  if (get_nodes(graph, nullptr, &count) != CUDA_SUCCESS || count == 0) return {};
  std::vector<CUgraphNode> nodes(count);
  if (get_nodes(graph, nodes.data(), &count) != CUDA_SUCCESS) return {};
  return nodes;
}

std::vector<GraphNode> work_of(CUgraph graph) {
  std::vector<GraphNode> all;
  for (CUgraphNode node : handles_in(graph)) {
    for (GraphNode& work : work_of_node(node)) {
      work.handle = std::bit_cast<std::uint64_t>(node);
      all.push_back(std::move(work));
    }
  }
  return all;
}

}  // namespace cuguard::driver
