// Asynchronous copies and matrix loads, whose extent is not that of a type.

#include "scenario.hpp"

#if __CUDA_ARCH__ >= 900
#include <mma.h>
#define SHARED(pointer) static_cast<unsigned>(__cvta_generic_to_shared(pointer))
#endif

namespace {

__global__ void stage([[maybe_unused]] const char* in, [[maybe_unused]] int length, [[maybe_unused]] int slot, char* out) {
  __shared__ __align__(16) char tile[32], next[32];
  next[threadIdx.x] = tile[threadIdx.x] = 0;
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(SHARED(tile + slot)), "l"(in), "r"(length));  // inside
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  *out = static_cast<char>(tile[slot % 2] + next[slot % 2]);
}

}  // namespace

KERNEL_SCENARIO(asynchronous_copy_reads_only_its_length) {
  if (architecture() < 90) skip();
  const Array<char> in(20), out(1);
  stage<<<1, 1>>>(in + 16, 4, 16, out);
  stage<<<1, 1>>>(in + 32, 0, 16, out);
  stage<<<1, 1>>>(in + 16, 5, 16, out);  // => out-of-bounds
  stage<<<1, 1>>>(in, 16, 32, out);      // => buffer-overrun
}

namespace {

__global__ void send([[maybe_unused]] char* out, [[maybe_unused]] int length) {
#if __CUDA_ARCH__ >= 900
  __shared__ __align__(16) char tile[64];
  const unsigned from = SHARED(tile);
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(out), "r"(from), "r"(length));  // inside
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
#endif
}

}  // namespace

KERNEL_SCENARIO(bulk_copy_is_checked_at_both_ends) {
  if (architecture() < 90) skip();
  const Array<char> out(48);
  send<<<1, 1>>>(out, 48);
  send<<<1, 1>>>(out, 64);  // => buffer-overrun
}

namespace {

// Only the first eight lanes give an address.
__global__ void load_rows([[maybe_unused]] int first, [[maybe_unused]] unsigned* out) {
#if __CUDA_ARCH__ >= 900
  __shared__ __align__(16) char tile[8 * 16], next[1024];
  next[threadIdx.x] = tile[threadIdx.x] = 0;
  __syncthreads();
  unsigned word = 0;
  const unsigned row = SHARED(tile + (first + threadIdx.x) * 16);
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(word) : "r"(row) : "memory");  // inside
  *out = word + next[first];
#endif
}

}  // namespace

GPU_SCENARIO(matrix_load_has_one_row_too_many) {
  if (architecture() < 90) skip();
  const Array<unsigned> out(1);
  load_rows<<<1, 32>>>(0, out);
  load_rows<<<1, 32>>>(1, out);  // => out-of-bounds
}

namespace {

__global__ void clear_fragment([[maybe_unused]] float* out, [[maybe_unused]] unsigned stride) {
#if __CUDA_ARCH__ >= 900
  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> zeros;
  nvcuda::wmma::fill_fragment(zeros, 0);
  nvcuda::wmma::store_matrix_sync(out, zeros, stride, nvcuda::wmma::mem_row_major);  // inside
#endif
}

}  // namespace

GPU_SCENARIO(fragment_is_stored_with_too_long_a_stride) {
  if (architecture() < 90) skip();
  const Array<float> out(15 * 24 + 16);
  clear_fragment<<<1, 32>>>(out, 24);
  clear_fragment<<<1, 32>>>(out + 8, 24);  // => buffer-overrun
}
