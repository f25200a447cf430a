// The handles and descriptors of the other vendor libraries.

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include <array>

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

namespace {

constexpr float kOne = 1;
constexpr float kZero = 0;

// A block that is freed at the end, or before.
struct Floats {
  float* data;
  explicit Floats(size_t count) : data(reinterpret_cast<float*>(allocate(count * sizeof(float)))) {
    cudaMemset(data, 0, count * sizeof(float));
  }
  ~Floats() { cudaFree(data); }
  operator float*() const { return data; }
};

struct OpenHandles : Handles {
  OpenHandles() { create(); }
  ~OpenHandles() { destroy(); }
};

float* stale_floats() { return Floats(1024); }

}  // namespace

SCENARIO(blas_operands_that_just_fit) {
  const OpenHandles h;
  const Floats a(20 * 63 + 16);
  const Floats b(16 * 32);
  const Floats c(2 * 64 * 32);
  float norm = 0;
  CHECK(cublasSgemm(h.blas, CUBLAS_OP_T, CUBLAS_OP_N, 64, 32, 16, &kOne, a, 20, b, 16, &kZero, c, 64) == 0);
  CHECK(cublasSgemmStridedBatched_64(h.blas, CUBLAS_OP_T, CUBLAS_OP_N, 64, 32, 16, &kOne, a, 20, 0, b, 16, 0, &kZero, c, 64,
                                     64 * 32, 2) == 0);
  CHECK(cublasSgeam(h.blas, CUBLAS_OP_N, CUBLAS_OP_N, 16, 32, &kOne, b, 16, &kZero, nullptr, 16, c, 16) == 0);
  CHECK(cublasSgemm(h.blas, CUBLAS_OP_N, CUBLAS_OP_N, 0, 32, 16, &kOne, nullptr, 1, nullptr, 16, &kZero, nullptr, 1) == 0);
  CHECK(cublasSnrm2(h.blas, 64, a, 20, &norm) == 0);
}

SCENARIO(blas_operands_that_do_not) {
  const OpenHandles h;
  const Floats big(4096);
  const std::array<Floats, 4> small{Floats(63), Floats(63), Floats(63), Floats(63)};
  cublasSaxpy_64(h.blas, 32, &kOne, small[0].data + 1, 2, big, 1);                                     // => out-of-bounds
  cublasSgemv(h.blas, CUBLAS_OP_T, 64, 8, &kOne, big, 64, small[1], 1, &kZero, big.data + 512, 1);     // => out-of-bounds
  cublasSsyrk(h.blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, 8, 4, &kOne, big, 8, &kZero, small[2], 8);  // => out-of-bounds
  cublasScalEx(h.blas, 64, &kOne, CUDA_R_32F, small[3], CUDA_R_32F, 1, CUDA_R_32F);                    // => out-of-bounds
  cublasScopy(h.blas, 8, stale_floats(), 1, big, 1);                                                   // => use-after-free
}

SCENARIO(light_matmul_reads_its_layouts) {
  const OpenHandles h;
  cublasLtMatmulDesc_t matmul = nullptr;
  cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  const Floats in(32);
  const Floats out(31);
  const auto multiply = [&] {
    return cublasLtMatmul(h.light, matmul, &kOne, in, h.layout, in, h.layout, &kZero, out, h.layout, out, h.layout, nullptr,
                          nullptr, 0, nullptr);
  };
  CHECK(multiply() == CUBLAS_STATUS_SUCCESS);
  const int count = 2;
  const int64_t stride = 16;
  cublasLtMatrixLayoutSetAttribute(h.layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, sizeof count);
  cublasLtMatrixLayoutSetAttribute(h.layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof stride);
  multiply();  // => out-of-bounds
  cublasLtMatmulDescDestroy(matmul);
}

SCENARIO(freed_pointers_in_the_other_libraries) {
  const OpenHandles h;
  const Floats live(1024);
  float* stale = stale_floats();
  auto* pairs = reinterpret_cast<cufftComplex*>(stale);
  auto* indices = reinterpret_cast<int*>(live.data);
  cufftExecC2C(h.plan, pairs, pairs, CUFFT_FORWARD);                                          // => use-after-free
  curandGenerateUniform(h.generator, stale, 8);                                               // => use-after-free
  cusolverDnSpotrf(h.solver, CUBLAS_FILL_MODE_LOWER, 4, stale, 4, live, 512, indices + 512);  // => use-after-free
  cusparseSpMatDescr_t matrix = nullptr;
  cusparseDnVecDescr_t vector = nullptr;
  cusparseCreateCoo(&matrix, 4, 4, 1, stale_floats(), indices + 600, live.data + 700, CUSPARSE_INDEX_32I,
                    CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
  cusparseCreateDnVec(&vector, 4, live.data + 800, CUDA_R_32F);
  constexpr auto kPlain = CUSPARSE_OPERATION_NON_TRANSPOSE;
  cusparseSpMV(h.sparse, kPlain, &kOne, matrix, vector, &kZero, vector, CUDA_R_32F, {}, live);  // => use-after-free
  cusparseDestroyDnVec(vector);
  cusparseDestroySpMat(matrix);
}

namespace {

struct Product {
  Product() { cublasCreate(&blas); }
  Product(const Product&) = delete;
  Product& operator=(const Product&) = delete;
  ~Product() { cublasDestroy(blas); }

  // Four of the eight rows of the result.
  void run(int first_row, cudaStream_t stream, float factor = 1) const {
    cublasSetStream(blas, stream);
    CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 4, 8, 8, &factor, in, 8, in, 8, &factor, out + first_row, 8) ==
          CUBLAS_STATUS_SUCCESS);
  }

  cublasHandle_t blas = nullptr;
  Array<float> in{64};
  Array<float> out{64};
  Stream first;
  Stream second;
};

}  // namespace

SCENARIO(products_race_only_where_their_rows_meet) {
  const Product p;
  p.run(0, p.first);
  p.run(4, p.second);
  p.run(4, p.second);  // => raced
  p.run(1, p.first);   // => stream-race
}

SCENARIO(an_operand_that_is_scaled_by_zero_is_in_no_race) {
  const Product p;
  p.run(0, p.first, 0);
  cudaMemsetAsync(p.in, 0, 4, p.second);
}

SCENARIO(the_host_waits_for_a_result_of_its_own) {
  const Product p;
  float sum = 0;
  p.run(0, p.first);
  cublasSasum(p.blas, 64, p.out, 1, &sum);
  cudaMemsetAsync(p.out, 0, 4, p.second);
  cudaDeviceSynchronize();
  cublasSetPointerMode(p.blas, CUBLAS_POINTER_MODE_DEVICE);
  cublasSasum(p.blas, 64, p.out, 1, p.in);  // => raced
  cudaMemsetAsync(p.out, 0, 4, p.second);   // => stream-race
}

GPU_SCENARIO(captured_products_race) {
  const Product p;
  cudaEvent_t event = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaEventCreate(&event);
  p.run(0, p.first);
  cudaStreamBeginCapture(p.first, cudaStreamCaptureModeRelaxed);
  cudaEventRecord(event, p.first);
  cudaStreamWaitEvent(p.second, event);
  p.run(0, p.first);  // => raced
  p.run(4, p.second);
  p.run(2, p.second);  // => stream-race
  cudaEventRecord(event, p.second);
  cudaStreamWaitEvent(p.first, event);
  CHECK(cudaStreamEndCapture(p.first, &graph) == cudaSuccess && cudaGraphInstantiate(&executable, graph) == cudaSuccess);
  CHECK(cudaGraphLaunch(executable, p.first) == cudaSuccess);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  cudaEventDestroy(event);
}

SCENARIO(a_transform_was_not_given_the_stream_of_its_numbers) {
  Handles handles;
  handles.create();
  const Array<cufftComplex> signal(64);
  const Stream stream;
  curandSetStream(handles.generator, stream);
  for (const bool is_given : {true, false}) {
    cudaDeviceSynchronize();
    cufftSetStream(handles.plan, is_given ? static_cast<cudaStream_t>(stream) : nullptr);
    curandGenerateUniform(handles.generator, &static_cast<cufftComplex*>(signal)->x, 128);  // => raced
    cufftExecC2C(handles.plan, signal, signal, CUFFT_FORWARD);                              // => stream-race count=1
  }
  handles.destroy();
}
