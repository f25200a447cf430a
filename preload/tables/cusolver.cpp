// cuSOLVER.

#include <cusolverDn.h>
#include <cusolverRf.h>
#include <cusolverSp.h>

#include "tables/library.hpp"

// clang-format off
CUGUARD_LIBRARY(CUSOLVER_STATUS_NOT_INITIALIZED, CUSOLVER_STATUS_NOT_SUPPORTED)
CUGUARD_HANDLE(cusolverDnHandle_t,        "cuSOLVER dense handle",           cusolverDnDestroy)
CUGUARD_HANDLE(cusolverSpHandle_t,        "cuSOLVER sparse handle",          cusolverSpDestroy)
CUGUARD_HANDLE(cusolverRfHandle_t,        "cuSOLVER refactorization handle", cusolverRfDestroy)
CUGUARD_DESCRIPTOR(cusolverDnParams_t,    "cuSOLVER parameter set",          cusolverDnDestroyParams)
CUGUARD_DESCRIPTOR(cusolverDnIRSParams_t, "cuSOLVER IRS parameter set",      cusolverDnIRSParamsDestroy)
CUGUARD_DESCRIPTOR(cusolverDnIRSInfos_t,  "cuSOLVER IRS info",               cusolverDnIRSInfosDestroy)
CUGUARD_DESCRIPTOR(syevjInfo_t,           "cuSOLVER syevj info",             cusolverDnDestroySyevjInfo)
CUGUARD_DESCRIPTOR(gesvdjInfo_t,          "cuSOLVER gesvdj info",            cusolverDnDestroyGesvdjInfo)
CUGUARD_DESCRIPTOR(csrqrInfo_t,           "cuSOLVER csrqr info",             cusolverSpDestroyCsrqrInfo)
// clang-format on

#include "api/cusolver.inc"
