// The driver's API as CUDA 13.0 declares it, whichever toolkit cuguard is built with: the result
// must be the same. For an older one, this adds what cuguard uses of the difference.
#pragma once

#include <cuda.h>

static_assert(CUDA_VERSION >= 12040, "cuguard needs the headers of CUDA 12.4 or later");

// NOLINTBEGIN(readability-identifier-naming, modernize-avoid-c-arrays)
extern "C" {

#if CUDA_VERSION < 12050
struct CUctxCreateParams;
CUresult cuCtxCreate_v4(CUcontext*, CUctxCreateParams*, unsigned, CUdevice);
CUresult cuCtxRecordEvent(CUcontext, CUevent);
CUresult cuKernelGetLibrary(CUlibrary*, CUkernel);

#define CU_COREDUMP_GENERATION_FLAGS static_cast<CUcoredumpSettings>(7)
#endif

#if CUDA_VERSION < 12080
CUresult cuEventElapsedTime_v2(float*, CUevent, CUevent);
CUresult cuStreamGetDevice(CUstream, CUdevice*);

#define CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE static_cast<CUpointer_attribute>(21)

enum CUmemcpySrcAccessOrder : int { CU_MEMCPY_SRC_ACCESS_ORDER_STREAM = 1 };

struct CUmemcpyAttributes {
  CUmemcpySrcAccessOrder srcAccessOrder;
  unsigned unused[5];
};

struct CUmemcpy3DOperand {
  int type;
  struct {
    struct {
      CUdeviceptr ptr;
      size_t rowLength, layerHeight, unused;
    } ptr;
  } op;
};
enum { CU_MEMCPY_OPERAND_TYPE_POINTER = 1 };

struct CUDA_MEMCPY3D_BATCH_OP {
  CUmemcpy3DOperand src, dst;
  struct {
    size_t width, height, depth;
  } extent;
  CUmemcpySrcAccessOrder srcAccessOrder;
};
#endif

#if CUDA_VERSION < 12090
enum CUlogLevel { CU_LOG_LEVEL_ERROR, CU_LOG_LEVEL_WARNING };
using CUlogsCallback = void (*)(void*, CUlogLevel, char*, size_t);
using CUlogsCallbackHandle = struct CUlogsCallbackEntry_st*;
CUresult cuLogsRegisterCallback(CUlogsCallback, void*, CUlogsCallbackHandle*);
#endif

#if CUDA_VERSION < 13000
CUresult cuCtxGetDevice_v2(CUdevice*, CUcontext);
CUresult cuCtxSynchronize_v2(CUcontext);
#endif

}  // extern "C"

#if CUDA_VERSION < 13000
#undef cuCtxCreate
#undef cuStreamGetCaptureInfo
#define cuCtxCreate cuCtxCreate_v4
#define cuDeviceGetUuid cuDeviceGetUuid_v2
#define cuEventElapsedTime cuEventElapsedTime_v2
#define cuGraphAddDependencies cuGraphAddDependencies_v2
#define cuGraphAddNode cuGraphAddNode_v2
#define cuGraphGetEdges cuGraphGetEdges_v2
#define cuGraphNodeGetDependencies cuGraphNodeGetDependencies_v2
#define cuGraphNodeGetDependentNodes cuGraphNodeGetDependentNodes_v2
#define cuGraphRemoveDependencies cuGraphRemoveDependencies_v2
#define cuMemAdvise cuMemAdvise_v2
#define cuMemPrefetchAsync cuMemPrefetchAsync_v2
#define cuStreamGetCaptureInfo cuStreamGetCaptureInfo_v3
#define cuStreamUpdateCaptureDependencies cuStreamUpdateCaptureDependencies_v2
#endif
// NOLINTEND(readability-identifier-naming, modernize-avoid-c-arrays)

// These hold for the real declarations too.
static_assert(sizeof(CUmemcpyAttributes) == 24 && sizeof(CUDA_MEMCPY3D_BATCH_OP) == 112);

namespace cuguard {

inline constexpr int kDeclaredRelease = 13000;

// Whether a node takes its child graph over, and no copy of it. Before CUDA 12.9 the field that
// says so was among the reserved ones.
inline bool moves_its_child(const CUgraphNodeParams& node) {
  return node.type == CU_GRAPH_NODE_TYPE_GRAPH && static_cast<int>(node.reserved1[1]) == 1;
}

}  // namespace cuguard
