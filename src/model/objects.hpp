// The types of object that are tracked. The API table calls the one whose handles have the type T
// `k_T`, and scripts/api_table.py looks for these types among each function's parameters.
#pragma once

#include "model/resource.hpp"

#define CUGUARD_OBJECT(type, ...) inline constexpr Resource k_##type = __VA_ARGS__;

namespace cuguard::resources {

// It belongs to the context in which it was created.
constexpr Resource in_context(std::string_view name, std::string_view release,
                              std::string_view driver_release, Space space = Space::none) {
  return {name, release, driver_release, space, Releaser::destroy, Reach::device, true};
}

constexpr Resource handle(std::string_view name, std::string_view release) {
  return {.name = name, .release = release, .dies_with_context = true, .is_library_handle = true};
}

constexpr Resource descriptor(std::string_view name, std::string_view release) {
  return {name, release};
}

constexpr Resource plain(std::string_view name, std::string_view release) {
  return {.name = name, .release = release, .is_plain_data = true};
}

constexpr Resource numbered(Resource resource) {
  resource.is_numbered = true;
  return resource;
}

constexpr Resource shared(Resource resource) {
  resource.is_counted = true;
  return resource;
}

constexpr Resource preset(Resource resource) {
  resource.has_defaults = true;
  return resource;
}

// clang-format off
// The driver and the runtime share these.
CUGUARD_OBJECT(CUstream,         in_context("stream", "cudaStreamDestroy", "cuStreamDestroy"))
CUGUARD_OBJECT(CUevent,          in_context("event", "cudaEventDestroy", "cuEventDestroy"))
CUGUARD_OBJECT(CUarray,          in_context("array", "cudaFreeArray", "cuArrayDestroy", Space::array))
CUGUARD_OBJECT(CUmipmappedArray, in_context("mipmapped array", "cudaFreeMipmappedArray", "cuMipmappedArrayDestroy", Space::array))
CUGUARD_OBJECT(CUgraph,          {"graph", "cudaGraphDestroy", "cuGraphDestroy"})
CUGUARD_OBJECT(CUgraphExec,      {"executable graph", "cudaGraphExecDestroy", "cuGraphExecDestroy"})
CUGUARD_OBJECT(CUmemoryPool,     shared({"memory pool", "cudaMemPoolDestroy", "cuMemPoolDestroy"}))

// cuDNN.
CUGUARD_OBJECT(cudnnHandle_t,                       handle("cuDNN handle",                       "cudnnDestroy"))
CUGUARD_OBJECT(cudnnTensorDescriptor_t,             plain("tensor descriptor",                   "cudnnDestroyTensorDescriptor"))
CUGUARD_OBJECT(cudnnFilterDescriptor_t,             plain("filter descriptor",                   "cudnnDestroyFilterDescriptor"))
CUGUARD_OBJECT(cudnnConvolutionDescriptor_t,        plain("convolution descriptor",              "cudnnDestroyConvolutionDescriptor"))
CUGUARD_OBJECT(cudnnPoolingDescriptor_t,            plain("pooling descriptor",                  "cudnnDestroyPoolingDescriptor"))
CUGUARD_OBJECT(cudnnActivationDescriptor_t,         plain("activation descriptor",               "cudnnDestroyActivationDescriptor"))
CUGUARD_OBJECT(cudnnLRNDescriptor_t,                preset(plain("LRN descriptor",               "cudnnDestroyLRNDescriptor")))
CUGUARD_OBJECT(cudnnOpTensorDescriptor_t,           plain("tensor-operation descriptor",         "cudnnDestroyOpTensorDescriptor"))
CUGUARD_OBJECT(cudnnReduceTensorDescriptor_t,       plain("reduction descriptor",                "cudnnDestroyReduceTensorDescriptor"))
CUGUARD_OBJECT(cudnnTensorTransformDescriptor_t,    plain("tensor-transform descriptor",         "cudnnDestroyTensorTransformDescriptor"))
CUGUARD_OBJECT(cudnnSpatialTransformerDescriptor_t, plain("spatial-transformer descriptor",      "cudnnDestroySpatialTransformerDescriptor"))
CUGUARD_OBJECT(cudnnDropoutDescriptor_t,            plain("dropout descriptor",                  "cudnnDestroyDropoutDescriptor"))
CUGUARD_OBJECT(cudnnCTCLossDescriptor_t,            preset(plain("CTC-loss descriptor",          "cudnnDestroyCTCLossDescriptor")))
CUGUARD_OBJECT(cudnnSeqDataDescriptor_t,            plain("sequence-data descriptor",            "cudnnDestroySeqDataDescriptor"))
CUGUARD_OBJECT(cudnnRNNDataDescriptor_t,            plain("RNN-data descriptor",                 "cudnnDestroyRNNDataDescriptor"))
CUGUARD_OBJECT(cudnnRNNDescriptor_t,                descriptor("RNN descriptor",                 "cudnnDestroyRNNDescriptor"))
CUGUARD_OBJECT(cudnnAttnDescriptor_t,               descriptor("attention descriptor",           "cudnnDestroyAttnDescriptor"))
CUGUARD_OBJECT(cudnnFusedOpsConstParamPack_t,       descriptor("fused-operations constant pack", "cudnnDestroyFusedOpsConstParamPack"))
CUGUARD_OBJECT(cudnnFusedOpsVariantParamPack_t,     descriptor("fused-operations variant pack",  "cudnnDestroyFusedOpsVariantParamPack"))
CUGUARD_OBJECT(cudnnFusedOpsPlan_t,                 descriptor("fused-operations plan",          "cudnnDestroyFusedOpsPlan"))

// cuBLAS and cuBLASLt.
CUGUARD_OBJECT(cublasHandle_t,                handle("cuBLAS handle",                     "cublasDestroy"))
CUGUARD_OBJECT(cublasLtHandle_t,              descriptor("cuBLASLt handle",               "cublasLtDestroy"))
CUGUARD_OBJECT(cublasLtMatrixLayout_t,        descriptor("cuBLASLt matrix layout",        "cublasLtMatrixLayoutDestroy"))
CUGUARD_OBJECT(cublasLtMatmulDesc_t,          descriptor("cuBLASLt matmul descriptor",    "cublasLtMatmulDescDestroy"))
CUGUARD_OBJECT(cublasLtMatmulPreference_t,    descriptor("cuBLASLt matmul preference",    "cublasLtMatmulPreferenceDestroy"))
CUGUARD_OBJECT(cublasLtMatrixTransformDesc_t, descriptor("cuBLASLt transform descriptor", "cublasLtMatrixTransformDescDestroy"))
CUGUARD_OBJECT(cublasLtEmulationDesc_t,       descriptor("cuBLASLt emulation descriptor", "cublasLtEmulationDescDestroy"))

// cuRAND. Its generators may live on the host, so they are not tied to a context.
CUGUARD_OBJECT(curandGenerator_t,            descriptor("cuRAND generator",    "curandDestroyGenerator"))
CUGUARD_OBJECT(curandDiscreteDistribution_t, descriptor("cuRAND distribution", "curandDestroyDistribution"))

// cuSPARSE.
CUGUARD_OBJECT(cusparseHandle_t,      handle("cuSPARSE handle",                "cusparseDestroy"))
CUGUARD_OBJECT(cusparseMatDescr_t,    descriptor("cuSPARSE matrix descriptor", "cusparseDestroyMatDescr"))
CUGUARD_OBJECT(cusparseSpVecDescr_t,  descriptor("cuSPARSE sparse vector",     "cusparseDestroySpVec"))
CUGUARD_OBJECT(cusparseDnVecDescr_t,  descriptor("cuSPARSE dense vector",      "cusparseDestroyDnVec"))
CUGUARD_OBJECT(cusparseSpMatDescr_t,  descriptor("cuSPARSE sparse matrix",     "cusparseDestroySpMat"))
CUGUARD_OBJECT(cusparseDnMatDescr_t,  descriptor("cuSPARSE dense matrix",      "cusparseDestroyDnMat"))
CUGUARD_OBJECT(cusparseSpSVDescr_t,   descriptor("cuSPARSE SpSV descriptor",   "cusparseSpSV_destroyDescr"))
CUGUARD_OBJECT(cusparseSpSMDescr_t,   descriptor("cuSPARSE SpSM descriptor",   "cusparseSpSM_destroyDescr"))
CUGUARD_OBJECT(cusparseSpGEMMDescr_t, descriptor("cuSPARSE SpGEMM descriptor", "cusparseSpGEMM_destroyDescr"))
CUGUARD_OBJECT(cusparseSpMMOpPlan_t,  descriptor("cuSPARSE SpMMOp plan",       "cusparseSpMMOp_destroyPlan"))
CUGUARD_OBJECT(cusparseColorInfo_t,   descriptor("cuSPARSE colouring info",    "cusparseDestroyColorInfo"))
CUGUARD_OBJECT(csric02Info_t,         descriptor("cuSPARSE csric02 info",      "cusparseDestroyCsric02Info"))
CUGUARD_OBJECT(bsric02Info_t,         descriptor("cuSPARSE bsric02 info",      "cusparseDestroyBsric02Info"))
CUGUARD_OBJECT(csrilu02Info_t,        descriptor("cuSPARSE csrilu02 info",     "cusparseDestroyCsrilu02Info"))
CUGUARD_OBJECT(bsrilu02Info_t,        descriptor("cuSPARSE bsrilu02 info",     "cusparseDestroyBsrilu02Info"))
CUGUARD_OBJECT(bsrsv2Info_t,          descriptor("cuSPARSE bsrsv2 info",       "cusparseDestroyBsrsv2Info"))
CUGUARD_OBJECT(bsrsm2Info_t,          descriptor("cuSPARSE bsrsm2 info",       "cusparseDestroyBsrsm2Info"))
CUGUARD_OBJECT(csru2csrInfo_t,        descriptor("cuSPARSE csru2csr info",     "cusparseDestroyCsru2csrInfo"))
CUGUARD_OBJECT(pruneInfo_t,           descriptor("cuSPARSE prune info",        "cusparseDestroyPruneInfo"))

// cuSOLVER.
CUGUARD_OBJECT(cusolverDnHandle_t,    handle("cuSOLVER dense handle",           "cusolverDnDestroy"))
CUGUARD_OBJECT(cusolverSpHandle_t,    handle("cuSOLVER sparse handle",          "cusolverSpDestroy"))
CUGUARD_OBJECT(cusolverRfHandle_t,    handle("cuSOLVER refactorization handle", "cusolverRfDestroy"))
CUGUARD_OBJECT(cusolverDnParams_t,    descriptor("cuSOLVER parameter set",      "cusolverDnDestroyParams"))
CUGUARD_OBJECT(cusolverDnIRSParams_t, descriptor("cuSOLVER IRS parameter set",  "cusolverDnIRSParamsDestroy"))
CUGUARD_OBJECT(cusolverDnIRSInfos_t,  descriptor("cuSOLVER IRS info",           "cusolverDnIRSInfosDestroy"))
CUGUARD_OBJECT(syevjInfo_t,           descriptor("cuSOLVER syevj info",         "cusolverDnDestroySyevjInfo"))
CUGUARD_OBJECT(gesvdjInfo_t,          descriptor("cuSOLVER gesvdj info",        "cusolverDnDestroyGesvdjInfo"))
CUGUARD_OBJECT(csrqrInfo_t,           descriptor("cuSOLVER csrqr info",         "cusolverSpDestroyCsrqrInfo"))

// cuFFT.
CUGUARD_OBJECT(cufftHandle, numbered(handle("cuFFT plan", "cufftDestroy")))

// These handles are plain integers or void*, so only the hooks of their functions know them.
inline constexpr Resource texture = numbered(in_context("texture object", "cudaDestroyTextureObject", "cuTexObjectDestroy"));
inline constexpr Resource surface = numbered(in_context("surface object", "cudaDestroySurfaceObject", "cuSurfObjectDestroy"));
inline constexpr Resource memory_handle = shared(numbered({"virtual-memory handle", "cuMemRelease"}));
inline constexpr Resource address_range = numbered({"address reservation", "cuMemAddressFree"});
inline constexpr Resource backend_descriptor{"backend descriptor", "cudnnBackendDestroyDescriptor"};
// clang-format on

}  // namespace cuguard::resources
