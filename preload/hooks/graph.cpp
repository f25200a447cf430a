// Stream capture, and graphs.

#include <set>

#include "device/captures.hpp"
#include "device/graphs.hpp"
#include "device/red_zones.hpp"
#include "hooks/hooks.hpp"
#include "hooks/launch.hpp"
#include "hooks/objects.hpp"
#include "tables/cuda_objects.hpp"

namespace cuguard::preload {
namespace {

// Graphs that a capture adds to. Its end returns the graph, which is then not a new one.
using CaptureTargets = Locked<std::multiset<CUgraph>>;

Status begin_capture(Call& call) {
  Captures& captures = per_session<Captures>();
  captures.begin();
  const Status status = call.forward();
  if (status != CUDA_SUCCESS) captures.end();
  return status;
}

Status begin_capture_to_graph(Call& call, Unused /*stream*/, CUgraph graph) {
  const Status status = begin_capture(call);
  if (status == CUDA_SUCCESS) per_session<CaptureTargets>()->insert(graph);
  return status;
}

Status end_capture(Call& call, CUstream stream, CUgraph* graph) {
  Captures& captures = per_session<Captures>();
  stream = resolve_stream(stream, call.has_per_thread_stream());
  const bool was_capturing = captures.is_capturing(stream);
  const Status status = call.forward();
  if (was_capturing && !captures.is_capturing(stream)) captures.end();
  if (status == CUDA_SUCCESS && graph != nullptr && *graph != nullptr &&
      per_session<CaptureTargets>()->extract(*graph).empty()) {
    add_object(call, k_CUgraph, Address(*graph));
  }
  return status;
}

Status destroy_graph(Call& call, CUgraph graph) {
  per_session<CaptureTargets>()->erase(graph);
  return destroy_object(call, k_CUgraph, Address(graph));
}

void forget_graph_memory(Call& call, CUdeviceptr address, std::size_t size) {
  call.session().tracker->blocks.forget(address, address + size);
}

Status add_allocation_node(Call& call, Unused /*node*/, Unused /*graph*/, Unused /*dependencies*/,
                           Unused /*count*/, const CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  const Status status = call.forward();
  if (status == CUDA_SUCCESS) forget_graph_memory(call, parameters->dptr, parameters->bytesize);
  return status;
}

Status add_node(Call& call, Unused /*node*/, Unused /*graph*/, Unused /*dependencies*/,
                Unused /*edges*/, Unused /*count*/, const CUgraphNodeParams* node) {
  const Status status = call.forward();
  if (status != CUDA_SUCCESS) return status;
  if (node->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
    forget_graph_memory(call, node->alloc.dptr, node->alloc.bytesize);
  }
  const auto tracker = call.session().tracker.lock();
  for (unsigned i = 0; node->type == CU_GRAPH_NODE_TYPE_CONDITIONAL && i < node->conditional.size;
       ++i) {
    tracker->objects.borrow({&k_CUgraph, Address(node->conditional.phGraph_out[i])});
  }
#if CUDA_VERSION >= 12090
  if (node->type == CU_GRAPH_NODE_TYPE_GRAPH &&
      node->graph.ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE) {
    const track::Handle child{&k_CUgraph, Address(node->graph.graph)};
    tracker->objects.release(child, {});
    tracker->objects.borrow(child);
  }
#endif
  return status;
}

Status instantiate(Call& call, const CUgraphExec* executable, CUgraph graph) {
  const Status status = call.forward();
  if (status != CUDA_SUCCESS) return status;
  add_object(call, k_CUgraphExec, Address(*executable));
  if (call.is_judged()) per_session<Graphs>().scan(*executable, graph);
  return status;
}

Status update(Call& call, CUgraphExec executable, CUgraph graph) {
  const Status status = call.forward();
  if (status == CUDA_SUCCESS && call.is_judged()) per_session<Graphs>().scan(executable, graph);
  return status;
}

Status change_kernel_node(Call& call, CUgraphExec executable, CUgraphNode node,
                          const CUDA_KERNEL_NODE_PARAMS* parameters) {
  const Status status = call.forward();
  if (status == CUDA_SUCCESS) per_session<Graphs>().replace_node(executable, node, parameters);
  return status;
}

Status change_node(Call& call, CUgraphExec executable, CUgraphNode node) {
  return change_kernel_node(call, executable, node, nullptr);
}

Status launch(Call& call, CUgraphExec executable, CUstream stream) {
  stream = resolve_stream(stream, call.has_per_thread_stream());
  if (call.is_judged()) act_on(call, per_session<Graphs>().check(executable), stream);
  per_session<RedZones>().before_launch(stream);
  return call.forward();
}

Status destroy_executable(Call& call, CUgraphExec executable) {
  per_session<Graphs>().forget(executable);
  return destroy_object(call, k_CUgraphExec, Address(executable));
}

constexpr auto kHooks = std::to_array<Hook>({
    CUGUARD_HOOK(cuStreamBeginCapture_v2, begin_capture),
    CUGUARD_HOOK(cuStreamBeginCaptureToGraph, begin_capture_to_graph),
    CUGUARD_HOOK(cuStreamEndCapture, end_capture),
    CUGUARD_HOOK(cuGraphDestroy, destroy_graph),
    CUGUARD_HOOK(cuGraphAddMemAllocNode, add_allocation_node),
    CUGUARD_HOOK(cuGraphAddNode_v2, add_node),
    CUGUARD_HOOK(cuGraphInstantiateWithFlags, instantiate),
    CUGUARD_HOOK(cuGraphInstantiateWithParams, instantiate),
    {"cuGraphInstantiate_v2", adapt<decltype(cuGraphInstantiateWithFlags), instantiate>},
    CUGUARD_HOOK(cuGraphExecUpdate_v2, update),
    CUGUARD_HOOK(cuGraphExecKernelNodeSetParams_v2, change_kernel_node),
    CUGUARD_HOOK(cuGraphExecMemcpyNodeSetParams, change_node),
    CUGUARD_HOOK(cuGraphExecMemsetNodeSetParams, change_node),
    CUGUARD_HOOK(cuGraphExecChildGraphNodeSetParams, change_node),
    CUGUARD_HOOK(cuGraphExecNodeSetParams, change_node),
    CUGUARD_HOOK(cuGraphNodeSetEnabled, change_node),
    CUGUARD_HOOK(cuGraphLaunch, launch),
    CUGUARD_HOOK(cuGraphExecDestroy, destroy_executable),
});

}  // namespace

std::span<const Hook> graph_hooks() { return kHooks; }

}  // namespace cuguard::preload
