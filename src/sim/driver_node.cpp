// The simulated driver: adding nodes to graphs, and reading and changing what they do.

#include <algorithm>
#include <cstring>

#include "sim/work.hpp"

using namespace cuguard::sim;

namespace {

// An allocation's address is given back in its description.
CUresult add_node(CUgraphNode* result, CUgraph handle, const CUgraphNode* after, std::size_t count,
                  CUgraphNodeParams& description) {
  return with_object<Graph>(handle, [&](State& state, Graph& graph) {
    const auto nodes = nodes_behind(state, after, count);
    if (result == nullptr || !nodes ||
        std::ranges::count(*nodes, &graph, &Node::graph) != std::ssize(*nodes)) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    if (description.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
      const CUresult status =
          state.allocate(description.alloc.bytesize, Memory::graph, &description.alloc.dptr);
      if (status != CUDA_SUCCESS) return status;
    }
    return graph.add(state, description, *nodes, reinterpret_cast<Node**>(result));
  });
}

CUresult add_node(CUgraphNode* result, CUgraph graph, const CUgraphNode* after, std::size_t count,
                  CUgraphNodeParams&& description) {
  return add_node(result, graph, after, count, description);
}

// What is asked for is the start of the description's own part.
template <class Part>
CUresult read_node(CUgraphNode handle, CUgraphNodeType type, Part* part, std::size_t offset = 0) {
  return with_object<Node>(handle, [&](State&, Node& node) {
    if (node.work.description.type != type || part == nullptr) return CUDA_ERROR_INVALID_VALUE;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some parts are one handle.
    std::memcpy(part, reinterpret_cast<const char*>(node.work.description.reserved1) + offset,
                sizeof(Part));
    return CUDA_SUCCESS;
  });
}

CUresult change_node(CUgraphNode handle, const CUgraphNodeParams& description) {
  return with_object<Node>(handle, [&](State& state, Node& node) {
    if (node.work.description.type != description.type) return CUDA_ERROR_INVALID_VALUE;
    if (description.type == CU_GRAPH_NODE_TYPE_GRAPH) return CUDA_ERROR_NOT_SUPPORTED;
    Work work{description};
    const CUresult status = prepare(state, work);
    if (status == CUDA_SUCCESS) node.work = std::move(work);
    return status;
  });
}

}  // namespace

#define CUGUARD_ADD_NODE(function, description, ...)                            \
  CUresult function(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, \
                    size_t count __VA_OPT__(, ) __VA_ARGS__) {                  \
    return add_node(node, graph, after, count, description);                    \
  }

CUGUARD_ADD_NODE(cuGraphAddEmptyNode, describe(CU_GRAPH_NODE_TYPE_EMPTY))
CUGUARD_ADD_NODE(cuGraphAddKernelNode, describe_launch(*launch),
                 const CUDA_KERNEL_NODE_PARAMS* launch)
CUGUARD_ADD_NODE(cuGraphAddMemcpyNode, describe_copy(*copy), const CUDA_MEMCPY3D* copy, CUcontext)
CUGUARD_ADD_NODE(cuGraphAddMemsetNode, describe_memset(*set), const CUDA_MEMSET_NODE_PARAMS* set,
                 CUcontext)
CUGUARD_ADD_NODE(cuGraphAddHostNode, describe_host_call(*call), const CUDA_HOST_NODE_PARAMS* call)
CUGUARD_ADD_NODE(cuGraphAddChildGraphNode, describe_child(child), CUgraph child)
CUGUARD_ADD_NODE(cuGraphAddEventRecordNode, describe_event(CU_GRAPH_NODE_TYPE_EVENT_RECORD, event),
                 CUevent event)
CUGUARD_ADD_NODE(cuGraphAddEventWaitNode, describe_event(CU_GRAPH_NODE_TYPE_WAIT_EVENT, event),
                 CUevent event)

CUresult cuGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                        const CUgraphEdgeData* /*edges*/, size_t count,
                        CUgraphNodeParams* description) {
  return add_node(node, graph, after, count, *description);
}

CUresult cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                size_t count, CUDA_MEM_ALLOC_NODE_PARAMS* block) {
  CUgraphNodeParams description = describe(CU_GRAPH_NODE_TYPE_MEM_ALLOC);
  description.alloc = {block->poolProps, nullptr, 0, block->bytesize, 0};
  const CUresult status = add_node(node, graph, after, count, description);
  block->dptr = description.alloc.dptr;
  return status;
}

CUresult cuGraphAddMemFreeNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                               size_t count, CUdeviceptr block) {
  CUgraphNodeParams description = describe(CU_GRAPH_NODE_TYPE_MEM_FREE);
  description.free.dptr = block;
  return add_node(node, graph, after, count, description);
}

CUresult cuGraphNodeGetType(CUgraphNode handle, CUgraphNodeType* type) {
  return with_object<Node>(
      handle, [&](State&, Node& node) { return answer(type, node.work.description.type); });
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* launch) {
  return read_node(node, CU_GRAPH_NODE_TYPE_KERNEL, launch);
}
// No node here can be updated from the device, and none keeps another attribute.
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode handle, CUkernelNodeAttrID attribute,
                                       CUkernelNodeAttrValue* value) {
  return with_object<Node>(handle, [&](State&, Node&) {
    if (attribute != CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE) {
      return CUDA_ERROR_NOT_SUPPORTED;
    }
    if (value == nullptr) return CUDA_ERROR_INVALID_VALUE;
    *value = {};
    return CUDA_SUCCESS;
  });
}
CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* copy) {
  return read_node(node, CU_GRAPH_NODE_TYPE_MEMCPY, copy,
                   offsetof(CUDA_MEMCPY_NODE_PARAMS, copyParams));
}
CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* set) {
  return read_node(node, CU_GRAPH_NODE_TYPE_MEMSET, set);
}
CUresult cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS* call) {
  return read_node(node, CU_GRAPH_NODE_TYPE_HOST, call);
}
CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* block) {
  return read_node(node, CU_GRAPH_NODE_TYPE_MEM_ALLOC, block);
}
CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr* block) {
  return read_node(node, CU_GRAPH_NODE_TYPE_MEM_FREE, block);
}
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  return read_node(node, CU_GRAPH_NODE_TYPE_GRAPH, child);
}
CUresult cuGraphEventRecordNodeGetEvent(CUgraphNode node, CUevent* event) {
  return read_node(node, CU_GRAPH_NODE_TYPE_EVENT_RECORD, event);
}
CUresult cuGraphEventWaitNodeGetEvent(CUgraphNode node, CUevent* event) {
  return read_node(node, CU_GRAPH_NODE_TYPE_WAIT_EVENT, event);
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* description) {
  return change_node(node, *description);
}
CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* launch) {
  return change_node(node, describe_launch(*launch));
}
CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* copy) {
  return change_node(node, describe_copy(*copy));
}
CUresult cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* set) {
  return change_node(node, describe_memset(*set));
}
CUresult cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* call) {
  return change_node(node, describe_host_call(*call));
}
