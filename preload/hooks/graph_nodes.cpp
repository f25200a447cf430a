// Adding a node to a graph, and changing one: in the graph, or in an executable one.

#include "driver/graph_nodes.hpp"
#include "driver/transfers.hpp"
#include "hooks/copy.hpp"

namespace cuguard::preload {
namespace {

// The driver holds a copy or a memset against its blocks when the node is given it.
Status submit_node(Call& call, const Transfer& transfer) {
  return call.submit(events::Copy{{0}, {&transfer, 1}});
}

Status submit_node(Call& call, const CUDA_MEMCPY3D& copy) {
  return submit_node(call, transfer_of(call, copy));
}

Status submit_node(Call& call, const CUDA_MEMSET_NODE_PARAMS& set) {
  return submit_node(call, driver::transfer_of(set));
}

Status submit_node(Call& call, const CUDA_KERNEL_NODE_PARAMS& /*launch*/) { return call.submit(); }

// The later versions of these parameters start as the earlier ones do.
template <class Earlier, class Later>
const Earlier& as_earlier(const Later& later) {
  return reinterpret_cast<const Earlier&>(later);
}

Status submit_node(Call& call, const CUgraphNodeParams& node) {
  if (node.type == CU_GRAPH_NODE_TYPE_MEMCPY) return submit_node(call, node.memcpy.copyParams);
  if (node.type != CU_GRAPH_NODE_TYPE_MEMSET) return call.submit();
  return submit_node(call, as_earlier<CUDA_MEMSET_NODE_PARAMS>(node.memset));
}

template <class Parameters>
std::vector<GraphNode> work_in(const Parameters& node) {
  return {driver::work_of(node)};
}

std::vector<GraphNode> work_in(const CUgraphNodeParams& node) {
  switch (node.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return work_in(as_earlier<CUDA_KERNEL_NODE_PARAMS>(node.kernel));
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return work_in(node.memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return work_in(as_earlier<CUDA_MEMSET_NODE_PARAMS>(node.memset));
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return driver::work_of(node.graph.graph);
    default:
      return {};
  }
}

template <class Parameters>
Address child_in(const Parameters& /*node*/) {
  return 0;
}

Address child_in(const CUgraphNodeParams& node) {
  return node.type == CU_GRAPH_NODE_TYPE_GRAPH ? address_of(node.graph.graph) : 0;
}

template <class Parameters>
Status set_parameters(Call& call, Unused /*node*/, const Parameters* node) {
  return node != nullptr ? submit_node(call, *node) : call.submit();
}

// The first parameter of such a call receives the node, and the second is its graph.
Status note_added(Call& call, Status status) {
  if (status == CUDA_SUCCESS) {
    call.tell(events::AddNode{{call.argument<Address>(1), *call.argument<Address*>(0)}});
  }
  return status;
}

Status add_any_node(Call& call) { return note_added(call, call.submit()); }

template <class Parameters>
Status add_work(Call& call, Unused /*node*/, Unused /*graph*/, Unused /*dependencies*/,
                Unused /*count*/, const Parameters* node) {
  return note_added(call, set_parameters(call, {}, node));
}

Status add_allocation_node(Call& call, Unused /*node*/, Unused /*graph*/, Unused /*dependencies*/,
                           Unused /*count*/, const CUDA_MEM_ALLOC_NODE_PARAMS* node) {
  return note_added(call, call.then_tell([=] {
    return events::PlanBlock{node->dptr, node->bytesize};
  }));
}

Status add_node(Call& call, Unused /*node*/, Unused /*graph*/, Unused /*dependencies*/,
                Unused /*count*/, const CUgraphNodeParams* node) {
  if (add_work(call, {}, {}, {}, {}, node) != CUDA_SUCCESS) return call.status();
  if (node->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
    call.tell(events::PlanBlock{node->alloc.dptr, node->alloc.bytesize});
  }
  for (unsigned i = 0; node->type == CU_GRAPH_NODE_TYPE_CONDITIONAL && i < node->conditional.size;
       ++i) {
    call.tell(
        events::Borrow{{&resources::k_CUgraph, address_of(node->conditional.phGraph_out[i])}});
  }
  if (moves_its_child(*node)) {
    call.tell(events::Surrender{{&resources::k_CUgraph, address_of(node->graph.graph)}});
  }
  return CUDA_SUCCESS;
}

Status add_node_with_edges(Call& call, Unused /*node*/, Unused /*graph*/, Unused /*dependencies*/,
                           Unused /*edges*/, Unused /*count*/, const CUgraphNodeParams* node) {
  return add_node(call, {}, {}, {}, {}, node);
}

template <class Parameters>
Status change_work(Call& call, Address executable, Address node, const Parameters* parameters) {
  if (set_parameters(call, {}, parameters) == CUDA_SUCCESS) {
    call.tell(events::ChangeNode{executable, node, work_in(*parameters), child_in(*parameters)});
  }
  return call.status();
}

Status change_child_node(Call& call, Address executable, Address node, CUgraph child) {
  return call.then_tell([=] {
    return events::ChangeNode{executable, node, driver::work_of(child), address_of(child)};
  });
}

Status enable_node(Call& call, Address executable, Address node, unsigned is_enabled) {
  return call.then_tell([=] { return events::EnableNode{executable, node, is_enabled != 0}; });
}

}  // namespace

CUGUARD_HOOK(add_plain_node, add_any_node)
CUGUARD_HOOK(add_copy_node, add_work<CUDA_MEMCPY3D>)
CUGUARD_HOOK(add_memset_node, add_work<CUDA_MEMSET_NODE_PARAMS>)
CUGUARD_HOOK(add_allocation_node, preload::add_allocation_node)
CUGUARD_HOOK(add_node, preload::add_node)
CUGUARD_HOOK(add_node_with_edges, preload::add_node_with_edges)
CUGUARD_HOOK(set_copy_node, set_parameters<CUDA_MEMCPY3D>)
CUGUARD_HOOK(set_memset_node, set_parameters<CUDA_MEMSET_NODE_PARAMS>)
CUGUARD_HOOK(set_node, set_parameters<CUgraphNodeParams>)
CUGUARD_HOOK(change_kernel_node, change_work<CUDA_KERNEL_NODE_PARAMS>)
CUGUARD_HOOK(change_copy_node, change_work<CUDA_MEMCPY3D>)
CUGUARD_HOOK(change_memset_node, change_work<CUDA_MEMSET_NODE_PARAMS>)
CUGUARD_HOOK(change_node, change_work<CUgraphNodeParams>)
CUGUARD_HOOK(change_child_node, preload::change_child_node)
CUGUARD_HOOK(enable_node, preload::enable_node)

}  // namespace cuguard::preload
