// Stream capture, and graphs.

#include "driver/cuda_driver.hpp"
#include "hooks/hook.hpp"

namespace cuguard::preload {
namespace {

using resources::k_CUgraph;

Status begin_capture(Call& call) { return call.submit(events::BeginCapture{call.stream()}); }

Status begin_capture_to_graph(Call& call, Unused /*stream*/, Address graph) {
  return call.submit(events::BeginCapture{call.stream(), graph});
}

// A capture that added to a graph returns that one, which is then not new.
Status end_capture(Call& call, Unused /*stream*/, const Address* graph) {
  events::EndCapture end{call.stream()};
  if (call.submit(end) == CUDA_SUCCESS && graph != nullptr && *graph != 0 && *graph != end.target) {
    call.tell(events::Create{{&k_CUgraph, *graph}});
  }
  return call.status();
}

Status add_allocation_node(Call& call, Unused /*node*/, Unused /*graph*/, Unused /*dependencies*/,
                           Unused /*count*/, const CUDA_MEM_ALLOC_NODE_PARAMS* node) {
  return call.then_tell([=] { return events::Disown{node->dptr, node->bytesize}; });
}

Status add_node(Call& call, Unused /*node*/, Unused /*graph*/, Unused /*dependencies*/,
                Unused /*count*/, const CUgraphNodeParams* node) {
  if (call.submit() != CUDA_SUCCESS) return call.status();
  if (node->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
    call.tell(events::Disown{node->alloc.dptr, node->alloc.bytesize});
  }
  for (unsigned i = 0; node->type == CU_GRAPH_NODE_TYPE_CONDITIONAL && i < node->conditional.size;
       ++i) {
    call.tell(events::Borrow{{&k_CUgraph, address_of(node->conditional.phGraph_out[i])}});
  }
#if CUDA_VERSION >= 12090
  if (node->type == CU_GRAPH_NODE_TYPE_GRAPH &&
      node->graph.ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE) {
    call.tell(events::Surrender{{&k_CUgraph, address_of(node->graph.graph)}});
  }
#endif
  return CUDA_SUCCESS;
}

Status add_node_with_edges(Call& call, Unused /*node*/, Unused /*graph*/, Unused /*dependencies*/,
                           Unused /*edges*/, Unused /*count*/, const CUgraphNodeParams* node) {
  return add_node(call, {}, {}, {}, {}, node);
}

Status instantiate(Call& call, const Address* executable, Address graph) {
  if (call.submit() != CUDA_SUCCESS) return call.status();
  call.tell(events::Create{{&resources::k_CUgraphExec, *executable}});
  call.tell(events::Instantiate{*executable, graph});
  return CUDA_SUCCESS;
}

Status update_graph(Call& call, Address executable, Address graph) {
  return call.then_tell([=] { return events::Instantiate{executable, graph}; });
}

// The first version of these parameters is the start of the second, and always has its `func`.
Status change_kernel_node(Call& call, Address executable, Address node,
                          const CUDA_KERNEL_NODE_PARAMS* launch) {
  return call.then_tell([=] {
    return events::ChangeNode{executable, node, driver::kernel_of(*launch),
                              driver::arguments_of(launch->kernelParams, launch->extra)};
  });
}

Status change_node(Call& call, Address executable, Address node) {
  return call.then_tell([=] { return events::ChangeNode{executable, node}; });
}

Status launch_graph(Call& call, Address executable) {
  return call.submit(events::LaunchGraph{{{call.stream()}}, executable});
}

}  // namespace

CUGUARD_HOOK(begin_capture, preload::begin_capture)
CUGUARD_HOOK(begin_capture_to_graph, preload::begin_capture_to_graph)
CUGUARD_HOOK(end_capture, preload::end_capture)
CUGUARD_HOOK(add_allocation_node, preload::add_allocation_node)
CUGUARD_HOOK(add_node, preload::add_node)
CUGUARD_HOOK(add_node_with_edges, preload::add_node_with_edges)
CUGUARD_HOOK(instantiate, preload::instantiate)
CUGUARD_HOOK(update_graph, preload::update_graph)
CUGUARD_HOOK(change_kernel_node, preload::change_kernel_node)
CUGUARD_HOOK(change_node, preload::change_node)
CUGUARD_HOOK(launch_graph, preload::launch_graph)

}  // namespace cuguard::preload
