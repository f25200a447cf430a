// The simulated driver: graphs. Their nodes run in the order in which they were added.

#include <algorithm>

#include "sim/state.hpp"

using namespace cuguard::sim;

namespace {

struct Executable : Object {
  std::vector<std::shared_ptr<Node>> nodes;
  std::vector<std::shared_ptr<Node>> first_nodes;  // By which the program names them.
  std::map<std::size_t, bool> is_disabled;
};

template <class T, class Handle>
CUresult with_object(Handle handle, const std::function<CUresult(State&, T&)>& body) {
  return with(Needs::driver, [&](State& state) {
    T* object = state.get<T>(handle);
    return object != nullptr ? body(state, *object) : CUDA_ERROR_INVALID_VALUE;
  });
}

const Node& node_of(CUgraphNode handle) { return *reinterpret_cast<const Node*>(handle); }

template <class Parameters>
CUresult add_node(CUgraphNode* result, CUgraph handle, const Parameters& parameters,
                  CUresult (*make)(State&, const Parameters&, Node&)) {
  return with_object<Graph>(handle, [&](State& state, Graph& graph) {
    auto node = std::make_shared<Node>();
    const CUresult status = make(state, parameters, *node);
    if (status != CUDA_SUCCESS) return status;
    graph.nodes.push_back(node);
    return answer(result, reinterpret_cast<CUgraphNode>(node.get()));
  });
}

}  // namespace

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) {
  return with(Needs::driver, [&](State& state) {
    state.create<Graph>(graph, nullptr);
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphClone(CUgraph* clone, CUgraph original) {
  return with_object<Graph>(original, [&](State& state, Graph& graph) {
    state.create<Graph>(clone, nullptr).nodes = graph.nodes;
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return with(Needs::driver, [&](State& state) { return state.destroy<Graph>(graph); });
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* /*dependencies*/,
                              size_t /*count*/, const CUDA_KERNEL_NODE_PARAMS* launch) {
  return add_node(node, graph, *launch, make_kernel_node);
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* /*dependencies*/,
                              size_t /*count*/, const CUDA_MEMCPY3D* copy, CUcontext /*context*/) {
  return add_node(node, graph, *copy, make_copy_node);
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* /*dependencies*/,
                              size_t /*count*/, const CUDA_MEMSET_NODE_PARAMS* set,
                              CUcontext /*context*/) {
  return add_node(node, graph, *set, make_memset_node);
}

CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode* nodes, size_t* count) {
  return with_object<Graph>(handle, [&](State&, Graph& graph) {
    *count = nodes != nullptr ? std::min(*count, graph.nodes.size()) : graph.nodes.size();
    for (std::size_t i = 0; nodes != nullptr && i < *count; ++i) {
      nodes[i] = reinterpret_cast<CUgraphNode>(graph.nodes[i].get());
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return answer(type, node_of(node).type);
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* launch) {
  return answer(launch, node_of(node).kernel);
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* copy) {
  return answer(copy, node_of(node).copy);
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* set) {
  return answer(set, node_of(node).set);
}

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* block) {
  return answer(&block->dptr, node_of(node).block);
}

CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr* block) {
  return answer(block, node_of(node).block);
}

CUresult cuGraphNodeSetEnabled(CUgraphExec handle, CUgraphNode node, unsigned is_enabled) {
  return with_object<Executable>(handle, [&](State&, Executable& executable) {
    const auto& nodes = executable.first_nodes;
    const auto found = std::ranges::find(nodes, &node_of(node), &std::shared_ptr<Node>::get);
    if (found == nodes.end()) return CUDA_ERROR_INVALID_VALUE;
    executable.is_disabled[found - nodes.begin()] = is_enabled == 0;
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph handle,
                                     unsigned long long /*flags*/) {
  return with_object<Graph>(handle, [&](State& state, Graph& graph) {
    auto& made = state.create<Executable>(executable, nullptr);
    made.nodes = made.first_nodes = graph.nodes;
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphExecUpdate(CUgraphExec handle, CUgraph from, CUgraphExecUpdateResultInfo* result) {
  return with_object<Executable>(handle, [&](State& state, Executable& executable) {
    const Graph* graph = state.get<Graph>(from);
    if (graph == nullptr) return CUDA_ERROR_INVALID_VALUE;
    executable.nodes = graph->nodes;
    return answer(result, CUgraphExecUpdateResultInfo{});
  });
}

// Kernels are not executed, so there is nothing to change.
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec handle, CUgraphNode /*node*/,
                                        const CUDA_KERNEL_NODE_PARAMS* /*launch*/) {
  return with_object<Executable>(handle, [](State&, Executable&) { return CUDA_SUCCESS; });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream) {
  return with_object<Executable>(handle, [&](State& state, Executable& executable) {
    for (std::size_t i = 0; i < executable.nodes.size(); ++i) {
      if (executable.is_disabled[i]) continue;
      const CUresult status =
          state.enqueue(stream, {CU_GRAPH_NODE_TYPE_EMPTY, executable.nodes[i]->run});
      if (status != CUDA_SUCCESS) return status;
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return with(Needs::driver, [&](State& state) { return state.destroy<Executable>(executable); });
}
