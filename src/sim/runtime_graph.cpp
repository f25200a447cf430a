// The simulated runtime: graphs. Only a launch and a copy are described otherwise than to the
// driver.

#include "sim/runtime.hpp"
#include "sim/work.hpp"

using namespace cuguard::sim;

namespace {

// Lives to the end of the expression that takes its address.
template <class T>
struct Converted {
  T* operator*() { return &value; }
  T value;
};

template <class Parameters>
Converted<CUDA_KERNEL_NODE_PARAMS> driver_launch(const Parameters& p) {
  return {{find_kernel(p.func), p.gridDim.x, p.gridDim.y, p.gridDim.z, p.blockDim.x, p.blockDim.y,
           p.blockDim.z, p.sharedMemBytes, p.kernelParams, p.extra, nullptr, nullptr}};
}

template <class... Parts>
Converted<CUDA_MEMCPY3D> driver_copy(const Parts&... parts) {
  return {shape_of(parts...)};
}

Converted<CUgraphNodeParams> driver_node(const cudaGraphNodeParams& p) {
  if (p.type == cudaGraphNodeTypeKernel) return {describe_launch(driver_launch(p.kernel).value)};
  if (p.type == cudaGraphNodeTypeMemcpy) return {describe_copy(shape_of(p.memcpy.copyParams))};
  return {reinterpret_cast<const CUgraphNodeParams&>(p)};
}

const CUDA_MEMSET_NODE_PARAMS* same(const cudaMemsetParams* set) {
  return reinterpret_cast<const CUDA_MEMSET_NODE_PARAMS*>(set);
}
const CUDA_HOST_NODE_PARAMS* same(const cudaHostNodeParams* call) {
  return reinterpret_cast<const CUDA_HOST_NODE_PARAMS*>(call);
}
CUgraphEdgeData* same(cudaGraphEdgeData* edges) {
  return reinterpret_cast<CUgraphEdgeData*>(edges);
}

CUresult add_any_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                      std::size_t count, cudaGraphNodeParams& parameters) {
  auto converted = driver_node(parameters);
  const CUresult status = cuGraphAddNode(node, graph, after, nullptr, count, *converted);
  if (parameters.type == cudaGraphNodeTypeMemAlloc) {
    parameters.alloc.dptr = reinterpret_cast<void*>(converted.value.alloc.dptr);
  }
  return status;
}

CUresult read_launch(cudaGraphNode_t node, cudaKernelNodeParams& result) {
  CUDA_KERNEL_NODE_PARAMS p{};
  const CUresult status = cuGraphKernelNodeGetParams(node, &p);
  result = {const_cast<void*>(host_function_of(p.func)),
            {p.gridDimX, p.gridDimY, p.gridDimZ},
            {p.blockDimX, p.blockDimY, p.blockDimZ},
            p.sharedMemBytes,
            p.kernelParams,
            nullptr};
  return status;
}

}  // namespace

CUGUARD_FORWARD(cudaGraphCreate, (cudaGraph_t * graph, unsigned flags), cuGraphCreate(graph, flags))
CUGUARD_FORWARD(cudaGraphClone, (cudaGraph_t * clone, cudaGraph_t original),
                cuGraphClone(clone, original))
CUGUARD_FORWARD(cudaGraphDestroy, (cudaGraph_t graph), cuGraphDestroy(graph))
CUGUARD_FORWARD(cudaGraphDestroyNode, (cudaGraphNode_t node), cuGraphDestroyNode(node))
CUGUARD_FORWARD(cudaGraphGetNodes, (cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count),
                cuGraphGetNodes(graph, nodes, count))
CUGUARD_FORWARD(cudaGraphGetRootNodes, (cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count),
                cuGraphGetRootNodes(graph, nodes, count))
CUGUARD_FORWARD(cudaGraphNodeFindInClone,
                (cudaGraphNode_t * copy, cudaGraphNode_t original, cudaGraph_t clone),
                cuGraphNodeFindInClone(copy, original, clone))
CUGUARD_FORWARD(cudaGraphGetEdges,
                (cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                 cudaGraphEdgeData* edges, size_t* count),
                cuGraphGetEdges(graph, from, to, same(edges), count))
CUGUARD_FORWARD(cudaGraphNodeGetDependencies,
                (cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges,
                 size_t* count),
                cuGraphNodeGetDependencies(node, nodes, same(edges), count))
CUGUARD_FORWARD(cudaGraphNodeGetDependentNodes,
                (cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges,
                 size_t* count),
                cuGraphNodeGetDependentNodes(node, nodes, same(edges), count))
CUGUARD_FORWARD(cudaGraphAddDependencies,
                (cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                 const cudaGraphEdgeData*, size_t count),
                cuGraphAddDependencies(graph, from, to, nullptr, count))
CUGUARD_FORWARD(cudaGraphRemoveDependencies,
                (cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                 const cudaGraphEdgeData*, size_t count),
                cuGraphRemoveDependencies(graph, from, to, nullptr, count))

#define CUGUARD_NEW_NODE \
  cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count

CUGUARD_FORWARD(cudaGraphAddNode,
                (cudaGraphNode_t * node, cudaGraph_t graph, const cudaGraphNode_t* after,
                 const cudaGraphEdgeData*, size_t count, cudaGraphNodeParams* p),
                add_any_node(node, graph, after, count, *p))
CUGUARD_FORWARD(cudaGraphAddEmptyNode, (CUGUARD_NEW_NODE),
                cuGraphAddEmptyNode(node, graph, after, count))
CUGUARD_FORWARD(cudaGraphAddKernelNode, (CUGUARD_NEW_NODE, const cudaKernelNodeParams* p),
                cuGraphAddKernelNode(node, graph, after, count, *driver_launch(*p)))
CUGUARD_FORWARD(cudaGraphAddMemcpyNode, (CUGUARD_NEW_NODE, const cudaMemcpy3DParms* p),
                cuGraphAddMemcpyNode(node, graph, after, count, *driver_copy(*p), nullptr))
CUGUARD_FORWARD(cudaGraphAddMemcpyNode1D,
                (CUGUARD_NEW_NODE, void* to, const void* from, size_t size, cudaMemcpyKind kind),
                cuGraphAddMemcpyNode(node, graph, after, count, *driver_copy(to, from, size, kind),
                                     nullptr))
CUGUARD_FORWARD(cudaGraphAddMemsetNode, (CUGUARD_NEW_NODE, const cudaMemsetParams* p),
                cuGraphAddMemsetNode(node, graph, after, count, same(p), nullptr))
CUGUARD_FORWARD(cudaGraphAddHostNode, (CUGUARD_NEW_NODE, const cudaHostNodeParams* p),
                cuGraphAddHostNode(node, graph, after, count, same(p)))
CUGUARD_FORWARD(cudaGraphAddChildGraphNode, (CUGUARD_NEW_NODE, cudaGraph_t child),
                cuGraphAddChildGraphNode(node, graph, after, count, child))
CUGUARD_FORWARD(cudaGraphAddEventRecordNode, (CUGUARD_NEW_NODE, cudaEvent_t event),
                cuGraphAddEventRecordNode(node, graph, after, count, event))
CUGUARD_FORWARD(cudaGraphAddEventWaitNode, (CUGUARD_NEW_NODE, cudaEvent_t event),
                cuGraphAddEventWaitNode(node, graph, after, count, event))
CUGUARD_FORWARD(cudaGraphAddMemAllocNode, (CUGUARD_NEW_NODE, cudaMemAllocNodeParams* p),
                cuGraphAddMemAllocNode(node, graph, after, count,
                                       reinterpret_cast<CUDA_MEM_ALLOC_NODE_PARAMS*>(p)))
CUGUARD_FORWARD(cudaGraphAddMemFreeNode, (CUGUARD_NEW_NODE, void* block),
                cuGraphAddMemFreeNode(node, graph, after, count, address_of(block)))

CUGUARD_FORWARD(cudaGraphNodeGetType, (cudaGraphNode_t node, cudaGraphNodeType* type),
                cuGraphNodeGetType(node, reinterpret_cast<CUgraphNodeType*>(type)))
CUGUARD_FORWARD(cudaGraphKernelNodeGetParams, (cudaGraphNode_t node, cudaKernelNodeParams* p),
                read_launch(node, *p))
CUGUARD_FORWARD(cudaGraphMemsetNodeGetParams, (cudaGraphNode_t node, cudaMemsetParams* p),
                cuGraphMemsetNodeGetParams(node, reinterpret_cast<CUDA_MEMSET_NODE_PARAMS*>(p)))
CUGUARD_FORWARD(cudaGraphHostNodeGetParams, (cudaGraphNode_t node, cudaHostNodeParams* p),
                cuGraphHostNodeGetParams(node, reinterpret_cast<CUDA_HOST_NODE_PARAMS*>(p)))
CUGUARD_FORWARD(cudaGraphMemAllocNodeGetParams, (cudaGraphNode_t node, cudaMemAllocNodeParams* p),
                cuGraphMemAllocNodeGetParams(node,
                                             reinterpret_cast<CUDA_MEM_ALLOC_NODE_PARAMS*>(p)))
CUGUARD_FORWARD(cudaGraphChildGraphNodeGetGraph, (cudaGraphNode_t node, cudaGraph_t* child),
                cuGraphChildGraphNodeGetGraph(node, child))

CUGUARD_FORWARD(cudaGraphNodeSetParams, (cudaGraphNode_t node, cudaGraphNodeParams* p),
                cuGraphNodeSetParams(node, *driver_node(*p)))
CUGUARD_FORWARD(cudaGraphKernelNodeSetParams, (cudaGraphNode_t node, const cudaKernelNodeParams* p),
                cuGraphKernelNodeSetParams(node, *driver_launch(*p)))
CUGUARD_FORWARD(cudaGraphMemcpyNodeSetParams, (cudaGraphNode_t node, const cudaMemcpy3DParms* p),
                cuGraphMemcpyNodeSetParams(node, *driver_copy(*p)))
CUGUARD_FORWARD(cudaGraphMemsetNodeSetParams, (cudaGraphNode_t node, const cudaMemsetParams* p),
                cuGraphMemsetNodeSetParams(node, same(p)))
CUGUARD_FORWARD(cudaGraphHostNodeSetParams, (cudaGraphNode_t node, const cudaHostNodeParams* p),
                cuGraphHostNodeSetParams(node, same(p)))

#define CUGUARD_STEP cudaGraphExec_t executable, cudaGraphNode_t node

CUGUARD_FORWARD(cudaGraphExecNodeSetParams, (CUGUARD_STEP, cudaGraphNodeParams* p),
                cuGraphExecNodeSetParams(executable, node, *driver_node(*p)))
CUGUARD_FORWARD(cudaGraphExecKernelNodeSetParams, (CUGUARD_STEP, const cudaKernelNodeParams* p),
                cuGraphExecKernelNodeSetParams(executable, node, *driver_launch(*p)))
CUGUARD_FORWARD(cudaGraphExecMemcpyNodeSetParams, (CUGUARD_STEP, const cudaMemcpy3DParms* p),
                cuGraphExecMemcpyNodeSetParams(executable, node, *driver_copy(*p), nullptr))
CUGUARD_FORWARD(cudaGraphExecMemcpyNodeSetParams1D,
                (CUGUARD_STEP, void* to, const void* from, size_t size, cudaMemcpyKind kind),
                cuGraphExecMemcpyNodeSetParams(executable, node, *driver_copy(to, from, size, kind),
                                               nullptr))
CUGUARD_FORWARD(cudaGraphExecMemsetNodeSetParams, (CUGUARD_STEP, const cudaMemsetParams* p),
                cuGraphExecMemsetNodeSetParams(executable, node, same(p), nullptr))
CUGUARD_FORWARD(cudaGraphExecHostNodeSetParams, (CUGUARD_STEP, const cudaHostNodeParams* p),
                cuGraphExecHostNodeSetParams(executable, node, same(p)))
CUGUARD_FORWARD(cudaGraphExecChildGraphNodeSetParams, (CUGUARD_STEP, cudaGraph_t child),
                cuGraphExecChildGraphNodeSetParams(executable, node, child))
CUGUARD_FORWARD(cudaGraphNodeSetEnabled, (CUGUARD_STEP, unsigned is_enabled),
                cuGraphNodeSetEnabled(executable, node, is_enabled))
CUGUARD_FORWARD(cudaGraphNodeGetEnabled, (CUGUARD_STEP, unsigned* is_enabled),
                cuGraphNodeGetEnabled(executable, node, is_enabled))

CUGUARD_FORWARD(cudaGraphInstantiate,
                (cudaGraphExec_t * executable, cudaGraph_t graph, unsigned long long flags),
                cuGraphInstantiateWithFlags(executable, graph, flags))
CUGUARD_FORWARD(cudaGraphInstantiateWithFlags,
                (cudaGraphExec_t * executable, cudaGraph_t graph, unsigned long long flags),
                cuGraphInstantiateWithFlags(executable, graph, flags))
CUGUARD_FORWARD(cudaGraphInstantiateWithParams,
                (cudaGraphExec_t * executable, cudaGraph_t graph, cudaGraphInstantiateParams* p),
                cuGraphInstantiateWithParams(executable, graph,
                                             reinterpret_cast<CUDA_GRAPH_INSTANTIATE_PARAMS*>(p)))
CUGUARD_FORWARD(cudaGraphExecUpdate,
                (cudaGraphExec_t executable, cudaGraph_t graph,
                 cudaGraphExecUpdateResultInfo* result),
                cuGraphExecUpdate(executable, graph,
                                  reinterpret_cast<CUgraphExecUpdateResultInfo*>(result)))
CUGUARD_FORWARD(cudaGraphExecGetFlags, (cudaGraphExec_t executable, unsigned long long* flags),
                cuGraphExecGetFlags(executable, reinterpret_cast<cuuint64_t*>(flags)))
CUGUARD_FORWARD(cudaGraphUpload, (cudaGraphExec_t executable, cudaStream_t stream),
                cuGraphUpload(executable, stream))
CUGUARD_FORWARD(cudaGraphLaunch, (cudaGraphExec_t executable, cudaStream_t stream),
                cuGraphLaunch(executable, stream))
CUGUARD_FORWARD(cudaGraphExecDestroy, (cudaGraphExec_t executable), cuGraphExecDestroy(executable))
CUGUARD_FORWARD(cudaDeviceGetGraphMemAttribute,
                (int device, cudaGraphMemAttributeType name, void* value),
                cuDeviceGetGraphMemAttribute(device, static_cast<CUgraphMem_attribute>(name),
                                             value))
CUGUARD_FORWARD(cudaDeviceGraphMemTrim, (int device), cuDeviceGraphMemTrim(device))
