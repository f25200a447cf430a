// The simulated driver: executable graphs, which keep the work that their nodes had.

#include <algorithm>

#include "sim/work.hpp"

using namespace cuguard::sim;

namespace {

struct Step {
  const Node* node;  // By which the program names it.
  CUgraphNodeType type;
  std::vector<Work> works;  // Several for a child graph.
  bool is_enabled = true;
};

struct Executable : Object {
  std::vector<Step> steps;
  cuuint64_t flags = 0;
};

void gather(State& state, const Work& work, std::vector<Work>& works) {
  if (work.description.type != CU_GRAPH_NODE_TYPE_GRAPH) return works.push_back(work);
  for (const Node* node : state.get<Graph>(work.description.graph.graph)->in_order()) {
    gather(state, node->work, works);
  }
}

std::vector<Step> steps_of(State& state, const Graph& graph) {
  std::vector<Step> steps;
  for (const Node* node : graph.in_order()) {
    gather(state, node->work,
           steps.emplace_back(Step{node, node->work.description.type, {}}).works);
  }
  return steps;
}

CUresult instantiate(CUgraphExec* handle, CUgraph from, cuuint64_t flags) {
  return with_object<Graph>(from, [&](State& state, Graph& graph) {
    std::vector<Step> steps = steps_of(state, graph);
    if (handle == nullptr || steps.size() != graph.nodes.size()) return CUDA_ERROR_INVALID_VALUE;
    auto& executable = state.create<Executable>(handle, nullptr);
    executable.steps = std::move(steps);
    executable.flags = flags;
    return CUDA_SUCCESS;
  });
}

CUresult with_step(CUgraphExec handle, CUgraphNode node,
                   const std::function<CUresult(State&, Step&)>& body) {
  return with_object<Executable>(handle, [&](State& state, Executable& executable) {
    const auto step =
        std::ranges::find(executable.steps, reinterpret_cast<Node*>(node), &Step::node);
    return step != executable.steps.end() ? body(state, *step) : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult change_step(CUgraphExec executable, CUgraphNode node,
                     const CUgraphNodeParams& description) {
  return with_step(executable, node, [&](State& state, Step& step) {
    Work work{description};
    const CUresult status =
        step.type == description.type ? prepare(state, work) : CUDA_ERROR_INVALID_VALUE;
    if (status != CUDA_SUCCESS) return status;
    step.works.clear();
    gather(state, work, step.works);
    return CUDA_SUCCESS;
  });
}

}  // namespace

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long flags) {
  return instantiate(executable, graph, flags);
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* executable, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  const CUresult status = instantiate(executable, graph, parameters->flags);
  parameters->hErrNode_out = nullptr;
  parameters->result_out =
      status == CUDA_SUCCESS ? CUDA_GRAPH_INSTANTIATE_SUCCESS : CUDA_GRAPH_INSTANTIATE_ERROR;
  return status;
}

CUresult cuGraphExecUpdate(CUgraphExec handle, CUgraph from, CUgraphExecUpdateResultInfo* result) {
  return with_object<Executable>(handle, [&](State& state, Executable& executable) {
    const Graph* graph = state.get<Graph>(from);
    if (graph == nullptr || result == nullptr) return CUDA_ERROR_INVALID_VALUE;
    std::vector<Step> steps = steps_of(state, *graph);
    *result = {};
    if (!std::ranges::equal(steps, executable.steps, {}, &Step::type, &Step::type)) {
      result->result = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
      return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    }
    for (std::size_t i = 0; i < steps.size(); ++i) {
      executable.steps[i].works = std::move(steps[i].works);
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                  CUgraphNodeParams* description) {
  return change_step(executable, node, *description);
}
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* launch) {
  return change_step(executable, node, describe_launch(*launch));
}
CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMCPY3D* copy, CUcontext /*context*/) {
  return change_step(executable, node, describe_copy(*copy));
}
CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS* set, CUcontext /*context*/) {
  return change_step(executable, node, describe_memset(*set));
}
CUresult cuGraphExecHostNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                      const CUDA_HOST_NODE_PARAMS* call) {
  return change_step(executable, node, describe_host_call(*call));
}
CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                            CUgraph child) {
  return change_step(executable, node, describe_child(child));
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned is_enabled) {
  return with_step(executable, node,
                   [&](State&, Step& step) { return answer(&step.is_enabled, is_enabled); });
}
CUresult cuGraphNodeGetEnabled(CUgraphExec executable, CUgraphNode node, unsigned* is_enabled) {
  return with_step(executable, node,
                   [&](State&, Step& step) { return answer(is_enabled, step.is_enabled); });
}

CUresult cuGraphExecGetFlags(CUgraphExec handle, cuuint64_t* flags) {
  return with_object<Executable>(
      handle, [&](State&, Executable& executable) { return answer(flags, executable.flags); });
}

CUresult cuGraphUpload(CUgraphExec handle, CUstream /*stream*/) {
  return with_object<Executable>(handle, [](State&, Executable&) { return CUDA_SUCCESS; });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream_handle) {
  const ContextScope scope(stream_handle);
  std::vector<Step> steps;
  bool is_captured = false;
  CUresult status = with_stream(stream_handle, [&](State& state, Stream& stream) {
    is_captured = stream.capture != nullptr;
    const auto* executable = state.get<Executable>(handle);
    return executable != nullptr ? answer(&steps, executable->steps) : CUDA_ERROR_INVALID_VALUE;
  });
  for (const Step& step : steps) {
    for (const Work& work : step.works) {
      if (!step.is_enabled || status != CUDA_SUCCESS) break;
      status = is_captured ? submit(stream_handle, work.description) : perform(work);
    }
  }
  return status;
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return destroy_object<Executable>(Needs::driver, executable);
}
