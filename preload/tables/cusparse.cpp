// cuSPARSE.

#include <cusparse.h>

#include "tables/library.hpp"

// clang-format off
CUGUARD_LIBRARY(CUSPARSE_STATUS_NOT_INITIALIZED, CUSPARSE_STATUS_NOT_SUPPORTED, "cusparseGetErrorName")
CUGUARD_HANDLE(cusparseHandle_t,          "cuSPARSE handle",            cusparseDestroy)
CUGUARD_DESCRIPTOR(cusparseMatDescr_t,    "cuSPARSE matrix descriptor", cusparseDestroyMatDescr)
CUGUARD_DESCRIPTOR(cusparseSpVecDescr_t,  "cuSPARSE sparse vector",     cusparseDestroySpVec)
CUGUARD_DESCRIPTOR(cusparseDnVecDescr_t,  "cuSPARSE dense vector",      cusparseDestroyDnVec)
CUGUARD_DESCRIPTOR(cusparseSpMatDescr_t,  "cuSPARSE sparse matrix",     cusparseDestroySpMat)
CUGUARD_DESCRIPTOR(cusparseDnMatDescr_t,  "cuSPARSE dense matrix",      cusparseDestroyDnMat)
CUGUARD_DESCRIPTOR(cusparseSpSVDescr_t,   "cuSPARSE SpSV descriptor",   cusparseSpSV_destroyDescr)
CUGUARD_DESCRIPTOR(cusparseSpSMDescr_t,   "cuSPARSE SpSM descriptor",   cusparseSpSM_destroyDescr)
CUGUARD_DESCRIPTOR(cusparseSpGEMMDescr_t, "cuSPARSE SpGEMM descriptor", cusparseSpGEMM_destroyDescr)
CUGUARD_DESCRIPTOR(cusparseSpMMOpPlan_t,  "cuSPARSE SpMMOp plan",       cusparseSpMMOp_destroyPlan)
CUGUARD_DESCRIPTOR(cusparseColorInfo_t,   "cuSPARSE colouring info",    cusparseDestroyColorInfo)
CUGUARD_DESCRIPTOR(csric02Info_t,         "cuSPARSE csric02 info",      cusparseDestroyCsric02Info)
CUGUARD_DESCRIPTOR(bsric02Info_t,         "cuSPARSE bsric02 info",      cusparseDestroyBsric02Info)
CUGUARD_DESCRIPTOR(csrilu02Info_t,        "cuSPARSE csrilu02 info",     cusparseDestroyCsrilu02Info)
CUGUARD_DESCRIPTOR(bsrilu02Info_t,        "cuSPARSE bsrilu02 info",     cusparseDestroyBsrilu02Info)
CUGUARD_DESCRIPTOR(bsrsv2Info_t,          "cuSPARSE bsrsv2 info",       cusparseDestroyBsrsv2Info)
CUGUARD_DESCRIPTOR(bsrsm2Info_t,          "cuSPARSE bsrsm2 info",       cusparseDestroyBsrsm2Info)
CUGUARD_DESCRIPTOR(csru2csrInfo_t,        "cuSPARSE csru2csr info",     cusparseDestroyCsru2csrInfo)
CUGUARD_DESCRIPTOR(pruneInfo_t,           "cuSPARSE prune info",        cusparseDestroyPruneInfo)
// clang-format on

#include "api/cusparse.inc"
