#include "sim/work.hpp"

#include <cstring>
#include <utility>

namespace cuguard::sim {

void Node::release(State& state) {
  if (work.description.type == CU_GRAPH_NODE_TYPE_GRAPH) {
    state.destroy<Graph>(work.description.graph.graph);
  }
  std::erase(graph->nodes, this);
  for (Node* other : graph->nodes) std::erase(other->dependencies, this);
  for (Stream* stream : graph->capturing) std::erase(stream->last_nodes, this);
}

void Graph::release(State& state) {
  end_capture(state);
  for (Node* node : std::exchange(nodes, {})) state.destroy<Node>(node);
}

void Stream::release(State& state) {
  if (capture == nullptr) return;
  if (capture->capturing.front() == this) {
    capture->end_capture(state);
  } else {
    std::erase(capture->capturing, this);
    state.capturing.erase(this);
  }
}

void Stream::join_capture(State& state, Graph& graph) {
  capture = &graph;
  graph.capturing.push_back(this);
  state.capturing[this] = context != nullptr ? context : current_context();
}

void Graph::end_capture(State& state) {
  for (Stream* stream : std::exchange(capturing, {})) {
    state.capturing.erase(stream);
    stream->capture = nullptr;
    stream->last_nodes.clear();
  }
}

namespace {

Node& add_prepared(State& state, Graph& graph, Work work) {
  if (work.description.type == CU_GRAPH_NODE_TYPE_GRAPH) {
    CUgraph& child = work.description.graph.graph;
    child = reinterpret_cast<CUgraph>(&state.get<Graph>(child)->clone(state));
  }
  Node& node = state.create<Node>(&graph.nodes.emplace_back(), nullptr);
  node.work = std::move(work);
  node.graph = &graph;
  return node;
}

}  // namespace

CUresult Graph::add(State& state, const CUgraphNodeParams& description, std::vector<Node*> after,
                    Node** added) {
  Work work{description};
  if (const CUresult status = prepare(state, work); status != CUDA_SUCCESS) return status;
  Node& node = add_prepared(state, *this, std::move(work));
  node.dependencies = std::move(after);
  return answer(added, &node);
}

Graph& Graph::clone(State& state) const {
  Graph* copy = nullptr;
  state.create<Graph>(&copy, nullptr);
  std::map<const Node*, Node*> copies;
  for (const Node* node : nodes) copies[node] = &add_prepared(state, *copy, node->work);
  for (const auto& [original, node] : copies) {
    node->original = original;
    for (const Node* before : original->dependencies) {
      node->dependencies.push_back(copies.at(before));
    }
  }
  return *copy;
}

std::vector<Node*> Graph::in_order() const {
  std::map<const Node*, std::vector<Node*>> dependents;
  std::map<const Node*, std::size_t> met;
  std::vector<Node*> order;
  for (Node* node : nodes) {
    for (const Node* before : node->dependencies) dependents[before].push_back(node);
    if (node->dependencies.empty()) order.push_back(node);
  }
  for (std::size_t done = 0; done < order.size(); ++done) {
    for (Node* next : dependents[order[done]]) {
      if (++met[next] == next->dependencies.size()) order.push_back(next);
    }
  }
  return order;
}

std::optional<std::vector<Node*>> nodes_behind(State& state, const CUgraphNode* handles,
                                               std::size_t count) {
  std::vector<Node*> nodes;
  for (std::size_t i = 0; i < count; ++i) {
    if (handles == nullptr || nodes.emplace_back(state.get<Node>(handles[i])) == nullptr) {
      return std::nullopt;
    }
  }
  return nodes;
}

ContextScope::ContextScope(const void* handle) {
  if (current_context() != nullptr) return;
  with_object<Object>(handle, [&](State&, Object& object) {
    context_stack().push_back(object.context);
    return answer(&is_pushed_, true);
  });
}

CUresult with_stream(CUstream handle, const std::function<CUresult(State&, Stream&)>& body) {
  const ContextScope scope(handle);
  return with(Needs::handle, [&](State& state) {
    if (reinterpret_cast<std::uintptr_t>(handle) <= 2) {
      thread_local CUstream own = nullptr;
      if (own == nullptr) state.create<Stream>(&own, nullptr);
      handle = own;
    }
    auto* stream = state.get<Stream>(handle);
    return stream != nullptr ? body(state, *stream) : CUDA_ERROR_INVALID_HANDLE;
  });
}

CUgraphNodeParams describe(CUgraphNodeType type) {
  CUgraphNodeParams description{};
  description.type = type;
  return description;
}

// Each older form of a description is the start of the newer.
template <class Older>
CUgraphNodeParams describe_as(CUgraphNodeType type, const Older& older) {
  CUgraphNodeParams description = describe(type);
  std::memcpy(static_cast<void*>(description.reserved1), &older, sizeof older);
  return description;
}

CUgraphNodeParams describe_launch(const CUDA_KERNEL_NODE_PARAMS& launch) {
  return describe_as(CU_GRAPH_NODE_TYPE_KERNEL, launch);
}
CUgraphNodeParams describe_memset(const CUDA_MEMSET_NODE_PARAMS& set) {
  return describe_as(CU_GRAPH_NODE_TYPE_MEMSET, set);
}
CUgraphNodeParams describe_host_call(const CUDA_HOST_NODE_PARAMS& call) {
  return describe_as(CU_GRAPH_NODE_TYPE_HOST, call);
}
CUgraphNodeParams describe_child(CUgraph graph) {
  return describe_as(CU_GRAPH_NODE_TYPE_GRAPH, std::array{graph});
}
CUgraphNodeParams describe_event(CUgraphNodeType type, CUevent event) {
  return describe_as(type, std::array{event});
}

CUgraphNodeParams describe_copy(const CUDA_MEMCPY3D& copy) {
  CUgraphNodeParams description = describe(CU_GRAPH_NODE_TYPE_MEMCPY);
  description.memcpy.copyParams = copy;
  return description;
}

CUresult prepare(State& state, Work& work) {
  switch (work.description.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return prepare_launch(state, work);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return prepare_copy(state, work);
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return prepare_memset(state, work);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      return prepare_record(state, work);
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return state.get<Graph>(work.description.graph.graph) != nullptr ? CUDA_SUCCESS
                                                                       : CUDA_ERROR_INVALID_VALUE;
    case CU_GRAPH_NODE_TYPE_HOST:
      return work.description.host.fn != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      return CUDA_SUCCESS;
    default:
      return CUDA_ERROR_NOT_SUPPORTED;
  }
}

// Nothing runs after a fault, though the program may not know of it yet.
CUresult perform(const Work& work) {
  bool is_alive = false;
  const CUresult status = with_context([&](State&) {
    is_alive = current_context()->pending_fault == CUDA_SUCCESS;
    if (is_alive && work.run) work.run();
    return CUDA_SUCCESS;
  });
  // Without the lock: the function may wait for a thread that is calling CUDA.
  if (is_alive && work.description.type == CU_GRAPH_NODE_TYPE_HOST) {
    call_back([&] { work.description.host.fn(work.description.host.userData); });
  }
  return status;
}

CUresult submit(CUstream stream, const CUgraphNodeParams& description) {
  if (is_in_callback()) return CUDA_ERROR_NOT_PERMITTED;
  const ContextScope scope(stream);
  std::optional<Work> due;
  const CUresult status = with_stream(stream, [&](State& state, Stream& target) {
    if (target.capture == nullptr) return prepare(state, due.emplace(Work{description}));
    Node* node = nullptr;
    const CUresult added = target.capture->add(state, description, target.last_nodes, &node);
    if (added == CUDA_SUCCESS) target.last_nodes = {node};
    return added;
  });
  return status == CUDA_SUCCESS && due ? perform(*due) : status;
}

}  // namespace cuguard::sim
