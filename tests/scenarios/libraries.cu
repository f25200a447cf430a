// The handles and descriptors of the other vendor libraries.

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include "scenario.hpp"

namespace {

struct Handles {
  cublasHandle_t blas = nullptr;
  cublasLtHandle_t light = nullptr;
  cublasLtMatrixLayout_t layout = nullptr;
  cufftHandle plan = 0;
  curandGenerator_t generator = nullptr;
  cusparseHandle_t sparse = nullptr;
  cusparseMatDescr_t matrix = nullptr;
  cusolverDnHandle_t solver = nullptr;

  void create() {
    cublasCreate(&blas);
    cublasLtCreate(&light);
    cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, 4, 4, 4);
    cufftPlan1d(&plan, 64, CUFFT_C2C, 1);
    curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
    cusparseCreate(&sparse);
    cusparseCreateMatDescr(&matrix);
    cusolverDnCreate(&solver);
  }

  void destroy() const {
    cusolverDnDestroy(solver);
    cusparseDestroyMatDescr(matrix);
    cusparseDestroy(sparse);
    curandDestroyGenerator(generator);
    cufftDestroy(plan);
    cublasLtMatrixLayoutDestroy(layout);
    cublasLtDestroy(light);
    cublasDestroy(blas);
  }
};

}  // namespace

SCENARIO(library_handles_leak) {
  Handles().create();  // => leak findings=8
}

SCENARIO(library_handles_used_and_destroyed) {
  for (int round = 0; round < 2; ++round) {
    Handles h;
    h.create();
    auto* values = reinterpret_cast<float*>(allocate(512));
    auto* pairs = reinterpret_cast<cufftComplex*>(values);
    const float factor = 2;
    CHECK(curandGenerateNormal(h.generator, values, 128, 0, 1) == CURAND_STATUS_SUCCESS);
    CHECK(cublasSscal(h.blas, 128, &factor, values, 1) == CUBLAS_STATUS_SUCCESS);
    CHECK(cufftExecC2C(h.plan, pairs, pairs, CUFFT_FORWARD) == CUFFT_SUCCESS);
    cudaFree(values);
    h.destroy();
  }
}

SCENARIO(library_handles_destroyed_twice) {
  Handles h;
  h.create();   // => made
  h.destroy();  // => released
  h.destroy();  // => double-free findings=8
}

SCENARIO(library_handles_used_after_their_end) {
  Handles h;
  h.create();                                                  // => made
  h.destroy();                                                 // => released
  cublasSscal(h.blas, 0, nullptr, nullptr, 1);                 // => use-after-free
  cublasLtMatrixLayoutSetAttribute(h.layout, {}, nullptr, 0);  // => use-after-free
  cufftExecC2C(h.plan, nullptr, nullptr, CUFFT_FORWARD);       // => use-after-free
  curandSetPseudoRandomGeneratorSeed(h.generator, 1);          // => use-after-free
  cusparseSetStream(h.sparse, nullptr);                        // => use-after-free
  cusolverDnSetStream(h.solver, nullptr);                      // => use-after-free
}
