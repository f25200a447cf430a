#include "driver/graph_nodes.hpp"

#include <bit>
#include <span>
#include <unordered_map>

#include "driver/cuda_driver.hpp"
#include "driver/entry_points.hpp"
#include "driver/transfers.hpp"

namespace cuguard::driver {
namespace {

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

Link link_of(CUgraphNodeType type) {
  switch (type) {
    case CU_GRAPH_NODE_TYPE_EMPTY:
      return {};
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
      return kWaits;
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
      return kSignals;
    default:
      return kWaitsAndSignals;
  }
}

// For any but a child graph.
GraphNode work_of_node(CUgraphNode node) {
  const EntryPoints& cuda = entry_points();
  const CUgraphNodeType type = type_of(node);
  if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
    if (const auto launch = launch_of(node)) return *launch;
  } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    const auto copy = parameters_of<CUDA_MEMCPY3D>(node, cuda.cuGraphMemcpyNodeGetParams);
    if (copy) return work_of(*copy);
  } else if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
    const auto set = parameters_of<CUDA_MEMSET_NODE_PARAMS>(node, cuda.cuGraphMemsetNodeGetParams);
    if (set) return work_of(*set);
  } else if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
    const auto block =
        parameters_of<CUDA_MEM_ALLOC_NODE_PARAMS>(node, cuda.cuGraphMemAllocNodeGetParams);
    if (block) return {.handle = 0, .allocated = {block->dptr, block->bytesize}};
  } else if (type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
    const auto block = parameters_of<CUdeviceptr>(node, cuda.cuGraphMemFreeNodeGetParams);
    if (block) return {.handle = 0, .freed = *block};
  }
  return {.handle = 0, .link = link_of(type)};
}

void add_child(std::vector<GraphNode>& all, CUgraph child) {
  const std::size_t start = all.size();
  all.push_back({0});
  GraphNode end{.handle = 0, .after = {start}};
  for (GraphNode& node : work_of(child)) {
    for (std::size_t& before : node.after) before += start + 1;
    node.after.push_back(start);
    end.after.push_back(all.size());
    all.push_back(std::move(node));
  }
  all.push_back(std::move(end));
}

// Returns false if the driver does not give them.
template <class Visit>
bool for_each_edge(CUgraph graph, Visit visit) {
  const auto& get_edges = entry_points().cuGraphGetEdges;
  std::size_t count = 0;
  if (get_edges(graph, nullptr, nullptr, nullptr, &count) != CUDA_SUCCESS) return false;
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<CUgraphEdgeData> data(count);
  if (count != 0 && get_edges(graph, from.data(), to.data(), data.data(), &count) != CUDA_SUCCESS) {
    return false;
  }
  for (std::size_t edge = 0; edge < count; ++edge) visit(from[edge], to[edge]);
  return true;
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
  CUkernelNodeAttrValue value{};
  entry_points().cuGraphKernelNodeGetAttribute(
      node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value);
  work.may_change_on_device = value.deviceUpdatableKernelNode.deviceUpdatable != 0;
  return work;
}

CUgraph child_of(CUgraphNode node) {
  if (type_of(node) != CU_GRAPH_NODE_TYPE_GRAPH) return nullptr;
  return parameters_of<CUgraph>(node, entry_points().cuGraphChildGraphNodeGetGraph)
      .value_or(nullptr);
}

GraphNode work_of(const CUDA_MEMCPY3D& copy) {
  return {.handle = 0, .transfer = transfer_of(copy)};
}

GraphNode work_of(const CUDA_MEMSET_NODE_PARAMS& set) {
  return {.handle = 0, .transfer = transfer_of(set)};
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
  struct Places {
    std::size_t first;
    std::size_t last;
  };
  std::vector<GraphNode> all;
  std::unordered_map<CUgraphNode, Places> places;
  for (CUgraphNode node : handles_in(graph)) {
    const std::size_t first = all.size();
    if (CUgraph child = child_of(node)) {
      add_child(all, child);
    } else {
      all.push_back(work_of_node(node));
    }
    for (GraphNode& work : std::span(all).subspan(first)) {
      work.handle = std::bit_cast<std::uint64_t>(node);
    }
    places[node] = {first, all.size() - 1};
  }
  const bool has_edges = for_each_edge(graph, [&](CUgraphNode from, CUgraphNode to) {
    all[places[to].first].after.push_back(places[from].last);
  });
  for (GraphNode& work : all) work.link.waits |= !has_edges;
  return all;
}

}  // namespace cuguard::driver
