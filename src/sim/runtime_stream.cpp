// The simulated runtime: streams, events and graphs.

#include "sim/runtime.hpp"
#include "sim/state.hpp"

namespace {

CUresult add_callback(cudaStream_t stream, cudaStreamCallback_t callback, void* data) {
  const CUresult status = cuStreamQuery(stream);
  if (status == CUDA_SUCCESS) cuguard::sim::call_back([=] { callback(stream, cudaSuccess, data); });
  return status;
}

}  // namespace

CUGUARD_FORWARD(cudaStreamCreate, (cudaStream_t * stream), cuStreamCreate(stream, 0))
CUGUARD_FORWARD(cudaStreamCreateWithFlags, (cudaStream_t * stream, unsigned flags),
                cuStreamCreate(stream, flags))
CUGUARD_FORWARD(cudaStreamCreateWithPriority, (cudaStream_t * stream, unsigned flags, int priority),
                cuStreamCreateWithPriority(stream, flags, priority))
CUGUARD_FORWARD(cudaStreamDestroy, (cudaStream_t stream), cuStreamDestroy(stream))
CUGUARD_FORWARD(cudaStreamSynchronize, (cudaStream_t stream), cuStreamSynchronize(stream))
CUGUARD_FORWARD(cudaStreamQuery, (cudaStream_t stream), cuStreamQuery(stream))
CUGUARD_FORWARD(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
                cuStreamWaitEvent(stream, event, flags))
CUGUARD_FORWARD(cudaStreamAddCallback,
                (cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned),
                add_callback(stream, callback, data))
CUGUARD_FORWARD(cudaLaunchHostFunc, (cudaStream_t stream, cudaHostFn_t function, void* data),
                cuLaunchHostFunc(stream, function, data))

CUGUARD_FORWARD(cudaEventCreate, (cudaEvent_t * event), cuEventCreate(event, 0))
CUGUARD_FORWARD(cudaEventCreateWithFlags, (cudaEvent_t * event, unsigned flags),
                cuEventCreate(event, flags))
CUGUARD_FORWARD(cudaEventDestroy, (cudaEvent_t event), cuEventDestroy(event))
CUGUARD_FORWARD(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream),
                cuEventRecord(event, stream))
CUGUARD_FORWARD(cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream, unsigned),
                cuEventRecord(event, stream))
CUGUARD_FORWARD(cudaEventSynchronize, (cudaEvent_t event), cuEventSynchronize(event))
CUGUARD_FORWARD(cudaEventQuery, (cudaEvent_t event), cuEventQuery(event))
CUGUARD_FORWARD(cudaEventElapsedTime, (float* milliseconds, cudaEvent_t start, cudaEvent_t end),
                cuEventElapsedTime(milliseconds, start, end))

CUGUARD_FORWARD(cudaStreamBeginCapture, (cudaStream_t stream, cudaStreamCaptureMode mode),
                cuStreamBeginCapture(stream, static_cast<CUstreamCaptureMode>(mode)))
CUGUARD_FORWARD(cudaStreamEndCapture, (cudaStream_t stream, cudaGraph_t* graph),
                cuStreamEndCapture(stream, graph))
CUGUARD_FORWARD(cudaStreamIsCapturing, (cudaStream_t stream, cudaStreamCaptureStatus* status),
                cuStreamIsCapturing(stream, reinterpret_cast<CUstreamCaptureStatus*>(status)))
CUGUARD_NO_EFFECT(cudaThreadExchangeStreamCaptureMode, (cudaStreamCaptureMode*))

CUGUARD_FORWARD(cudaGraphCreate, (cudaGraph_t * graph, unsigned flags), cuGraphCreate(graph, flags))
CUGUARD_FORWARD(cudaGraphClone, (cudaGraph_t * clone, cudaGraph_t original),
                cuGraphClone(clone, original))
CUGUARD_FORWARD(cudaGraphDestroy, (cudaGraph_t graph), cuGraphDestroy(graph))
CUGUARD_FORWARD(cudaGraphGetNodes, (cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count),
                cuGraphGetNodes(graph, nodes, count))
CUGUARD_FORWARD(cudaGraphInstantiate,
                (cudaGraphExec_t * executable, cudaGraph_t graph, unsigned long long flags),
                cuGraphInstantiateWithFlags(executable, graph, flags))
CUGUARD_FORWARD(cudaGraphInstantiateWithFlags,
                (cudaGraphExec_t * executable, cudaGraph_t graph, unsigned long long flags),
                cuGraphInstantiateWithFlags(executable, graph, flags))
CUGUARD_FORWARD(cudaGraphExecUpdate,
                (cudaGraphExec_t executable, cudaGraph_t graph,
                 cudaGraphExecUpdateResultInfo* result),
                cuGraphExecUpdate(executable, graph,
                                  reinterpret_cast<CUgraphExecUpdateResultInfo*>(result)))
CUGUARD_FORWARD(cudaGraphNodeSetEnabled,
                (cudaGraphExec_t executable, cudaGraphNode_t node, unsigned is_enabled),
                cuGraphNodeSetEnabled(executable, node, is_enabled))
CUGUARD_FORWARD(cudaGraphLaunch, (cudaGraphExec_t executable, cudaStream_t stream),
                cuGraphLaunch(executable, stream))
CUGUARD_FORWARD(cudaGraphExecDestroy, (cudaGraphExec_t executable), cuGraphExecDestroy(executable))
CUGUARD_NO_EFFECT(cudaGraphUpload, (cudaGraphExec_t, cudaStream_t))
