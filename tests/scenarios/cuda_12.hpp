// Lets calls be written with CUDA 13's parameters, and made with those that CUDA 12 has.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstddef>

#if CUDART_VERSION < 13000
inline CUresult cuCtxCreate(CUcontext* context, std::nullptr_t, unsigned flags, CUdevice device) {
  return cuCtxCreate(context, flags, device);
}

inline cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, std::nullptr_t,
                                    size_t count, cudaGraphNodeParams* parameters) {
  return cudaGraphAddNode(node, graph, after, count, parameters);
}

inline cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                            std::nullptr_t, size_t count) {
  return cudaGraphAddDependencies(graph, from, to, count);
}

inline cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, std::nullptr_t,
                                     size_t* count) {
  return cudaGraphGetEdges(graph, from, to, count);
}

inline cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                            cudaGraph_t* graph, const cudaGraphNode_t** last, std::nullptr_t, size_t* count) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, last, count);
}
#endif
