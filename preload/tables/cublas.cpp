// cuBLAS and cuBLASLt.

#include <cublasLt.h>
#include <cublas_v2.h>

#include "tables/library.hpp"

// clang-format off
CUGUARD_LIBRARY(CUBLAS_STATUS_NOT_INITIALIZED, CUBLAS_STATUS_NOT_SUPPORTED, "cublasLtGetStatusName")
CUGUARD_HANDLE(cublasHandle_t,                    "cuBLAS handle",                 cublasDestroy)
CUGUARD_DESCRIPTOR(cublasLtHandle_t,              "cuBLASLt handle",               cublasLtDestroy)
CUGUARD_DESCRIPTOR(cublasLtMatrixLayout_t,        "cuBLASLt matrix layout",        cublasLtMatrixLayoutDestroy)
CUGUARD_DESCRIPTOR(cublasLtMatmulDesc_t,          "cuBLASLt matmul descriptor",    cublasLtMatmulDescDestroy)
CUGUARD_DESCRIPTOR(cublasLtMatmulPreference_t,    "cuBLASLt matmul preference",    cublasLtMatmulPreferenceDestroy)
CUGUARD_DESCRIPTOR(cublasLtMatrixTransformDesc_t, "cuBLASLt transform descriptor", cublasLtMatrixTransformDescDestroy)
#if CUBLAS_VERSION >= 130100
CUGUARD_DESCRIPTOR(cublasLtEmulationDesc_t,       "cuBLASLt emulation descriptor", cublasLtEmulationDescDestroy)
#endif
// clang-format on

#include "api/cublas.inc"
