// The simulated driver: graphs and their edges.

#include <algorithm>

#include "sim/work.hpp"

using namespace cuguard::sim;

namespace {

// Without room for them, only their number.
CUresult list_nodes(const std::vector<Node*>& nodes, CUgraphNode* room, std::size_t* count,
                    CUgraphEdgeData* edges = nullptr) {
  if (count == nullptr) return CUDA_ERROR_INVALID_VALUE;
  for (std::size_t i = 0; room != nullptr && i < *count; ++i) {
    room[i] = i < nodes.size() ? reinterpret_cast<CUgraphNode>(nodes[i]) : nullptr;
    if (edges != nullptr) edges[i] = {};
  }
  *count = room != nullptr ? std::min(*count, nodes.size()) : nodes.size();
  return CUDA_SUCCESS;
}

template <class Test>
std::vector<Node*> nodes_that(const Graph& graph, Test test) {
  std::vector<Node*> nodes;
  std::ranges::copy_if(graph.nodes, std::back_inserter(nodes), test);
  return nodes;
}

CUresult change_edges(CUgraph handle, const CUgraphNode* from, const CUgraphNode* to,
                      std::size_t count, bool adds) {
  return with_object<Graph>(handle, [&](State& state, Graph& graph) {
    for (std::size_t i = 0; i < count; ++i) {
      auto* first = state.get<Node>(from[i]);
      auto* second = state.get<Node>(to[i]);
      if (first == nullptr || second == nullptr || first->graph != &graph ||
          second->graph != &graph ||
          (std::ranges::count(second->dependencies, first) == 0) != adds) {
        return CUDA_ERROR_INVALID_VALUE;
      }
      std::erase(second->dependencies, first);
      if (adds) second->dependencies.push_back(first);
    }
    return CUDA_SUCCESS;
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
    return answer(clone, reinterpret_cast<CUgraph>(&graph.clone(state)));
  });
}

CUresult cuGraphDestroy(CUgraph graph) { return destroy_object<Graph>(Needs::driver, graph); }

CUresult cuGraphDestroyNode(CUgraphNode node) { return destroy_object<Node>(Needs::driver, node); }

CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode* nodes, size_t* count) {
  return with_object<Graph>(
      handle, [&](State&, Graph& graph) { return list_nodes(graph.nodes, nodes, count); });
}

CUresult cuGraphGetRootNodes(CUgraph handle, CUgraphNode* nodes, size_t* count) {
  return with_object<Graph>(handle, [&](State&, Graph& graph) {
    return list_nodes(nodes_that(graph, [](Node* node) { return node->dependencies.empty(); }),
                      nodes, count);
  });
}

CUresult cuGraphNodeFindInClone(CUgraphNode* copy, CUgraphNode original, CUgraph clone) {
  return with_object<Graph>(clone, [&](State&, Graph& graph) {
    const auto found =
        std::ranges::find(graph.nodes, reinterpret_cast<Node*>(original), &Node::original);
    return found != graph.nodes.end() ? answer(copy, reinterpret_cast<CUgraphNode>(*found))
                                      : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuGraphNodeGetDependencies(CUgraphNode handle, CUgraphNode* nodes, CUgraphEdgeData* edges,
                                    size_t* count) {
  return with_object<Node>(handle, [&](State&, Node& node) {
    return list_nodes(node.dependencies, nodes, count, edges);
  });
}

CUresult cuGraphNodeGetDependentNodes(CUgraphNode handle, CUgraphNode* nodes,
                                      CUgraphEdgeData* edges, size_t* count) {
  return with_object<Node>(handle, [&](State&, Node& node) {
    const auto depends = [&](Node* other) {
      return std::ranges::count(other->dependencies, &node) != 0;
    };
    return list_nodes(nodes_that(*node.graph, depends), nodes, count, edges);
  });
}

CUresult cuGraphGetEdges(CUgraph handle, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* edges,
                         size_t* count) {
  return with_object<Graph>(handle, [&](State&, Graph& graph) {
    std::vector<Node*> starts;
    std::vector<Node*> ends;
    for (Node* node : graph.nodes) {
      starts.insert(starts.end(), node->dependencies.begin(), node->dependencies.end());
      ends.resize(starts.size(), node);
    }
    std::size_t room = count != nullptr ? *count : 0;
    list_nodes(starts, from, &room);
    return list_nodes(ends, to, count, edges);
  });
}

CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                const CUgraphEdgeData* /*edges*/, size_t count) {
  return change_edges(graph, from, to, count, true);
}

CUresult cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                   const CUgraphEdgeData* /*edges*/, size_t count) {
  return change_edges(graph, from, to, count, false);
}
