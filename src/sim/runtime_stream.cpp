// The simulated runtime: streams, events and capture.

#include "sim/runtime.hpp"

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
                (cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags),
                cuStreamAddCallback(stream, reinterpret_cast<CUstreamCallback>(callback), data,
                                    flags))
CUGUARD_FORWARD(cudaStreamGetFlags, (cudaStream_t stream, unsigned* flags),
                cuStreamGetFlags(stream, flags))
CUGUARD_FORWARD(cudaStreamGetPriority, (cudaStream_t stream, int* priority),
                cuStreamGetPriority(stream, priority))
CUGUARD_FORWARD(cudaStreamGetId, (cudaStream_t stream, unsigned long long* id),
                cuStreamGetId(stream, id))
CUGUARD_FORWARD(cudaStreamGetDevice, (cudaStream_t stream, int* device),
                cuStreamGetDevice(stream, device))
CUGUARD_FORWARD(cudaStreamGetAttribute,
                (cudaStream_t stream, cudaStreamAttrID name, cudaStreamAttrValue* value),
                cuStreamGetAttribute(stream, static_cast<CUstreamAttrID>(name),
                                     reinterpret_cast<CUstreamAttrValue*>(value)))
CUGUARD_FORWARD(cudaStreamSetAttribute,
                (cudaStream_t stream, cudaStreamAttrID name, const cudaStreamAttrValue* value),
                cuStreamSetAttribute(stream, static_cast<CUstreamAttrID>(name),
                                     reinterpret_cast<const CUstreamAttrValue*>(value)))
CUGUARD_FORWARD(cudaStreamCopyAttributes, (cudaStream_t to, cudaStream_t from),
                cuStreamCopyAttributes(to, from))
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
CUGUARD_FORWARD(cudaStreamBeginCaptureToGraph,
                (cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t* after,
                 const cudaGraphEdgeData*, size_t count, cudaStreamCaptureMode mode),
                cuStreamBeginCaptureToGraph(stream, graph, after, nullptr, count,
                                            static_cast<CUstreamCaptureMode>(mode)))
CUGUARD_FORWARD(cudaStreamGetCaptureInfo,
                (cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                 cudaGraph_t* graph, const cudaGraphNode_t** last, const cudaGraphEdgeData** edges,
                 size_t* count),
                cuStreamGetCaptureInfo(stream, reinterpret_cast<CUstreamCaptureStatus*>(status),
                                       reinterpret_cast<cuuint64_t*>(id), graph, last,
                                       reinterpret_cast<const CUgraphEdgeData**>(edges), count))
CUGUARD_FORWARD(cudaStreamUpdateCaptureDependencies,
                (cudaStream_t stream, cudaGraphNode_t* nodes, const cudaGraphEdgeData*,
                 size_t count, unsigned flags),
                cuStreamUpdateCaptureDependencies(stream, nodes, nullptr, count, flags))
CUGUARD_FORWARD(cudaThreadExchangeStreamCaptureMode, (cudaStreamCaptureMode * mode),
                cuThreadExchangeStreamCaptureMode(reinterpret_cast<CUstreamCaptureMode*>(mode)))
