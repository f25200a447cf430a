// The functions that CUDA 11 and 12 declare in other ways, each as a call of today's.
//
// Where a name has stayed and its parameters have not, the older function here has "_cuda11" or
// "_cuda12" after it. The hooks choose by the runtime that the program was built with, and the
// second also serves CUDA 11.

#include <bit>

#include "arch/assembly.hpp"
#include "sim/runtime.hpp"
#include "sim/state.hpp"

using namespace cuguard::sim;

namespace {

template <class Location>
Location location_of(int device) {
  return std::bit_cast<Location>(CUmemLocation{
      device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE, device});
}

cudaError_t update_as_in_11(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphNode_t* node,
                            cudaGraphExecUpdateResult* result) {
  cudaGraphExecUpdateResultInfo info{};
  const cudaError_t status = cudaGraphExecUpdate(executable, graph, &info);
  answer(node, info.errorNode);
  answer(result, info.result);
  return status;
}

}  // namespace

// The header's macros must not touch the name.
#define CUGUARD_OLDER(symbol, parameters, call) \
  int older_##symbol parameters asm(#symbol);   \
  int older_##symbol parameters { return call; }

CUGUARD_OLDER(cudaRuntimeGetVersion_cuda11, (int* version), remember(answer(version, 11080)))
CUGUARD_OLDER(cudaGetDeviceProperties_cuda11, (void* properties, int device),
              run([&] { return describe_device(properties, device, 11); }))
CUGUARD_OLDER(cudaGraphInstantiate_cuda11, (cudaGraphExec_t * executable, cudaGraph_t graph),
              cudaGraphInstantiate(executable, graph, 0))
CUGUARD_OLDER(cudaGraphExecUpdate_cuda11,
              (cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphNode_t* node,
               cudaGraphExecUpdateResult* result),
              update_as_in_11(executable, graph, node, result))
CUGUARD_OLDER(cudaGetDriverEntryPoint_cuda11,
              (const char* name, void** function, unsigned long long flags),
              cudaGetDriverEntryPointByVersion(name, function, 11080, flags, nullptr))

CUGUARD_OLDER(cudaRuntimeGetVersion_cuda12, (int* version), remember(answer(version, 12090)))
CUGUARD_OLDER(cudaGetDeviceProperties_v2, (void* properties, int device),
              run([&] { return describe_device(properties, device, 12); }))
CUGUARD_OLDER(cudaGetDriverEntryPoint,
              (const char* name, void** function, unsigned long long flags,
               cudaDriverEntryPointQueryResult* result),
              cudaGetDriverEntryPointByVersion(name, function, 12090, flags, result))
CUGUARD_OLDER(cudaMemAdvise_cuda12,
              (const void* pointer, size_t size, cudaMemoryAdvise advice, int device),
              cudaMemAdvise(pointer, size, advice, location_of<cudaMemLocation>(device)))
CUGUARD_OLDER(cudaMemPrefetchAsync_cuda12,
              (const void* pointer, size_t size, int device, cudaStream_t stream),
              cudaMemPrefetchAsync(pointer, size, location_of<cudaMemLocation>(device), 0, stream))
CUGUARD_OLDER(cudaStreamGetCaptureInfo_cuda12,
              (cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id),
              cudaStreamGetCaptureInfo(stream, status, id, nullptr, nullptr, nullptr, nullptr))
CUGUARD_OLDER(cudaStreamGetCaptureInfo_v2,
              (cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
               cudaGraph_t* graph, const cudaGraphNode_t** last, size_t* count),
              cudaStreamGetCaptureInfo(stream, status, id, graph, last, nullptr, count))
CUGUARD_OLDER(cudaStreamUpdateCaptureDependencies_cuda12,
              (cudaStream_t stream, cudaGraphNode_t* nodes, size_t count, unsigned flags),
              cudaStreamUpdateCaptureDependencies(stream, nodes, nullptr, count, flags))
CUGUARD_OLDER(cudaGraphAddNode_cuda12,
              (cudaGraphNode_t * node, cudaGraph_t graph, const cudaGraphNode_t* after,
               size_t count, cudaGraphNodeParams* p),
              cudaGraphAddNode(node, graph, after, nullptr, count, p))
CUGUARD_OLDER(cudaGraphGetEdges_cuda12,
              (cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count),
              cudaGraphGetEdges(graph, from, to, nullptr, count))
CUGUARD_OLDER(cudaGraphNodeGetDependencies_cuda12,
              (cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count),
              cudaGraphNodeGetDependencies(node, nodes, nullptr, count))
CUGUARD_OLDER(cudaGraphNodeGetDependentNodes_cuda12,
              (cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count),
              cudaGraphNodeGetDependentNodes(node, nodes, nullptr, count))
CUGUARD_OLDER(cudaGraphAddDependencies_cuda12,
              (cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
               size_t count),
              cudaGraphAddDependencies(graph, from, to, nullptr, count))
CUGUARD_OLDER(cudaGraphRemoveDependencies_cuda12,
              (cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
               size_t count),
              cudaGraphRemoveDependencies(graph, from, to, nullptr, count))

CUGUARD_OLDER(cuCtxCreate_v2, (CUcontext * context, unsigned flags, CUdevice device),
              cuCtxCreate(context, nullptr, flags, device))
CUGUARD_OLDER(cuGetProcAddress, (const char* name, void** function, int version, cuuint64_t flags),
              cuGetProcAddress(name, function, version, flags, nullptr))
CUGUARD_OLDER(cuMemAdvise, (CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice device),
              cuMemAdvise(address, size, advice, location_of<CUmemLocation>(device)))
CUGUARD_OLDER(cuMemPrefetchAsync,
              (CUdeviceptr address, size_t size, CUdevice device, CUstream stream),
              cuMemPrefetchAsync(address, size, location_of<CUmemLocation>(device), 0, stream))
CUGUARD_OLDER(cuStreamGetCaptureInfo_v2,
              (CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
               const CUgraphNode** last, size_t* count),
              cuStreamGetCaptureInfo(stream, status, id, graph, last, nullptr, count))
CUGUARD_OLDER(cuGraphInstantiate_v2, (CUgraphExec * executable, CUgraph graph),
              cuGraphInstantiateWithFlags(executable, graph, 0))

// These have today's parameters.
#define CUGUARD_RENAMED(symbol, today) \
  asm(CUGUARD_FUNCTION_TEXT(".globl", #symbol, "jmp " #today "@PLT"));

CUGUARD_RENAMED(cudaCreateTextureObject_v2, cudaCreateTextureObject)
CUGUARD_RENAMED(cudaEventElapsedTime_v2, cudaEventElapsedTime)
CUGUARD_RENAMED(cudaGraphAddDependencies_v2, cudaGraphAddDependencies)
CUGUARD_RENAMED(cudaGraphAddNode_v2, cudaGraphAddNode)
CUGUARD_RENAMED(cudaGraphGetEdges_v2, cudaGraphGetEdges)
CUGUARD_RENAMED(cudaGraphNodeGetDependencies_v2, cudaGraphNodeGetDependencies)
CUGUARD_RENAMED(cudaGraphNodeGetDependentNodes_v2, cudaGraphNodeGetDependentNodes)
CUGUARD_RENAMED(cudaGraphRemoveDependencies_v2, cudaGraphRemoveDependencies)
CUGUARD_RENAMED(cudaMemAdvise_v2, cudaMemAdvise)
CUGUARD_RENAMED(cudaMemPrefetchAsync_v2, cudaMemPrefetchAsync)
CUGUARD_RENAMED(cudaStreamUpdateCaptureDependencies_v2, cudaStreamUpdateCaptureDependencies)
CUGUARD_RENAMED(cudaStreamGetCaptureInfo_v3, cudaStreamGetCaptureInfo)
CUGUARD_RENAMED(cudaThreadSynchronize, cudaDeviceSynchronize)
CUGUARD_RENAMED(cuDeviceGetUuid, cuDeviceGetUuid_v2)
CUGUARD_RENAMED(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2)
CUGUARD_RENAMED(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2)
CUGUARD_RENAMED(cuEventElapsedTime, cuEventElapsedTime_v2)
