// Accesses inside kernels: each kind of memory, and each way of reaching it.

#include <cuguard/cuguard.hpp>

#include <vector>

#include "scenario.hpp"

namespace {

__global__ void store(int* out, long index) {
  out[index] = 1;  // inside
}

}  // namespace

KERNEL_SCENARIO(every_kind_of_block_has_its_bounds) {
  int* managed = nullptr;
  int* pinned = nullptr;
  int* ordered = nullptr;
  int* pitched = nullptr;
  std::size_t pitch = 0;
  cudaMallocManaged(&managed, 400);  // => made
  cudaMallocHost(&pinned, 400);
  cudaMallocAsync(&ordered, 400, nullptr);
  cudaMallocPitch(&pitched, &pitch, 400, 2);
  for (int* block : {managed, pinned, ordered, pitched}) store<<<1, 1>>>(block, 99);
  store<<<1, 1>>>(pitched, static_cast<long>(pitch / 2 - 1));
  store<<<1, 1>>>(managed, 100);                           // => buffer-overrun bytes=400
  store<<<1, 1>>>(pinned, 100);                            // => buffer-overrun
  store<<<1, 1>>>(ordered, 100);                           // => buffer-overrun
  store<<<1, 1>>>(pitched, static_cast<long>(pitch / 2));  // => buffer-overrun
  cudaDeviceSynchronize();
  cudaFree(managed);  // => released
  cudaFreeHost(pinned);
  cudaFreeAsync(ordered, nullptr);
  cudaFree(pitched);
}

KERNEL_SCENARIO(piece_of_a_pool_runs_into_the_next) {
  const Array<int> arena(256);
  cuguard_pool_alloc(arena, 64);  // => made
  cuguard_pool_alloc(arena + 16, 64);
  store<<<1, 1>>>(arena, 15);
  store<<<1, 1>>>(arena + 16, -1);
  store<<<1, 1>>>(arena, 16);  // => buffer-overrun bytes=64
  cuguard_pool_free(arena);
  cuguard_pool_free(arena + 16);
}

KERNEL_SCENARIO(neighbouring_mappings_are_one_buffer) {
  CHECK(cudaFree(nullptr) == cudaSuccess);
  CUmemAllocationProp kind{};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  std::size_t page = 0;
  CUdeviceptr range = 0;
  cuMemGetAllocationGranularity(&page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  cuMemAddressReserve(&range, 3 * page, 0, 0, 0);
  for (const CUdeviceptr address : {range, range + page}) {
    CUmemGenericAllocationHandle memory = 0;
    cuMemCreate(&memory, page, &kind, 0);
    cuMemMap(address, page, 0, memory, 0);
    cuMemRelease(memory);
  }
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  cuMemSetAccess(range, 2 * page, &access, 1);
  const auto count = static_cast<long>(2 * page / sizeof(int));
  store<<<1, 1>>>(reinterpret_cast<int*>(range), count - 1);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  store<<<1, 1>>>(reinterpret_cast<int*>(range), count);  // => buffer-overrun
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
  cuMemUnmap(range, 2 * page);
  cuMemAddressFree(range, 3 * page);
}

KERNEL_SCENARIO(pointer_for_indices_from_one) {
  const Array<int> before(100), block(100);
  store<<<1, 1>>>(block - 1, 1);
  store<<<1, 1>>>(block - 1, 100);
  store<<<1, 1>>>(block - 1, 101);  // => buffer-overrun
}

KERNEL_SCENARIO(one_launch_among_thousands) {
  const Array<int> block(100);
  for (int i = 0; i < 10'000; ++i) store<<<1, 1>>>(block, i % 100);
  store<<<1, 1>>>(block, 100);  // => buffer-overrun count=1
  for (int i = 0; i < 10'000; ++i) store<<<1, 1>>>(block, i % 100);
}

KERNEL_SCENARIO(checkpoint_waits_for_the_kernel) {
  const Array<int> block(100);
  const cuguard::Checkpoint start;
  store<<<1, 1>>>(block, 100);
  CHECK(start.expect("buffer-overrun") == 1);
}

KERNEL_SCENARIO(stream_ordered_block_is_used_after_its_free) {
  int* old = nullptr;
  int* fresh = nullptr;
  cudaMallocAsync(&old, 400, nullptr);
  store<<<1, 1>>>(old, 0);
  cudaFreeAsync(old, nullptr);
  store<<<1, 1>>>(old, 0);  // => use-after-free
  cudaMallocAsync(&fresh, 400, nullptr);
  cudaDeviceSynchronize();
  cudaFreeAsync(fresh, nullptr);
}

namespace {

__global__ void fill_from(int* view, int first, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) view[first + i] = i;  // inside
}

}  // namespace

KERNEL_SCENARIO(millions_of_threads_go_astray) {
  constexpr int kCount = 1 << 22;
  const Array<int> other(2 * kCount), block(kCount + 100);
  fill_from<<<kCount / 256, 256>>>(block - kCount, kCount, kCount);
  CHECK(block.at(kCount - 1) == kCount - 1);
  const Array<int> small(100);
  fill_from<<<16, 256>>>(small, 0, 4096);  // => buffer-overrun count=1
}

namespace {

__global__ void sum_column(const int* cells, int first, int last, int width, int* out) {
  int sum = 0;
  for (int row = first; row <= last; ++row) sum += cells[row * width];  // inside
  *out = sum;
}

}  // namespace

KERNEL_SCENARIO(loop_goes_wrong_in_its_first_or_its_last_turn) {
  const Array<int> cells(100 * 3), out(1);
  cells.set(99 * 3, 5);
  for (int first = 0; first < 100; ++first) sum_column<<<1, 1>>>(cells, first, 99, 3, out);
  CHECK(out.at(0) == 5);
  for (int first = 0; first < 16; ++first) sum_column<<<1, 1>>>(cells, first, 100, 3, out);  // => out-of-bounds count=16
  for (int last = 84; last < 100; ++last) sum_column<<<1, 1>>>(cells, -1, last, 3, out);     // => out-of-bounds count=16
}

namespace {

struct Gather {
  __device__ __forceinline__ int operator()(int index) const {
    return __ldg(values + index);  // inside
  }

  int unused;
  const int* values;
};

__global__ void apply(Gather gather, int* out, const int* never_read) {
  out[threadIdx.x] = gather(static_cast<int>(threadIdx.x)) + (never_read != nullptr);
}

}  // namespace

KERNEL_SCENARIO(functor_reads_through_an_intrinsic) {
  const Array<int> values(31), out(32);
  apply<<<1, 31>>>({0, values}, out, nullptr);
  apply<<<1, 32>>>({0, values}, out, nullptr);  // => out-of-bounds
}

KERNEL_SCENARIO(host_and_freed_pointers_that_are_never_gone_through) {
  const Array<int> values(32), out(32);
  const std::vector<int> host(32);
  char* freed = allocate(128);
  cudaFree(freed);
  apply<<<1, 32>>>({0, values}, out, host.data());
  apply<<<1, 32>>>({0, values}, out, reinterpret_cast<int*>(freed));
  fill_from<<<1, 1>>>(reinterpret_cast<int*>(freed), 0, 0);
  CHECK(out.at(31) == 1);
}

namespace {

__constant__ int weights[4];
__device__ int counts[4];
__managed__ int managed_total;

__global__ void weigh(int index, int* out) {
  static int calls = 0;
  *out = weights[index] + ++calls;  // inside
  counts[index % 4] = *out;
  managed_total += *out;
}

}  // namespace

KERNEL_SCENARIO(variables_stay_the_programs_and_have_bounds) {
  const Array<int> out(1);
  for (const int weight : {10, 20}) {
    CHECK(cudaMemcpyToSymbol(weights, &weight, sizeof weight, 3 * sizeof weight) == cudaSuccess);
    weigh<<<1, 1>>>(3, out);
  }
  int count = 0;
  CHECK(cudaMemcpyFromSymbol(&count, counts, sizeof count, 3 * sizeof count) == cudaSuccess);
  CHECK(count == 22 && managed_total == 33);
  weigh<<<1, 1>>>(4, out);  // => out-of-bounds bytes=16
}

namespace {

__device__ __noinline__ int sum_of(const int* values, int count) {
  return count == 0 ? 0 : values[count - 1] - sum_of(values, count - 1);  // inside
}

__global__ void sum_both(const int* global, int global_count, int shared_count, int* out) {
  __shared__ int tile[8], next[8];
  tile[threadIdx.x] = next[threadIdx.x] = 1;
  __syncthreads();
  *out = sum_of(global, global_count) + sum_of(tile, shared_count) + next[7 - threadIdx.x];
}

}  // namespace

KERNEL_SCENARIO(recursive_function_is_given_global_and_shared_memory) {
  const Array<int> values(4), out(1);
  sum_both<<<1, 8>>>(values, 4, 8, out);
  CHECK(out.at(0) == 1);
  sum_both<<<1, 8>>>(values, 5, 8, out);  // => out-of-bounds bytes=16
  sum_both<<<1, 8>>>(values, 4, 9, out);  // => out-of-bounds bytes=32
}

namespace {

__global__ void count_digit(int digit, int* out) {
  volatile int seen[10] = {};
  *out = seen[digit];  // inside
}

}  // namespace

KERNEL_SCENARIO(local_array_is_read_past_its_end) {
  const Array<int> out(1);
  count_digit<<<1, 1>>>(9, out);
  count_digit<<<1, 1>>>(10, out);  // => out-of-bounds
}

namespace {

template <class T>
__global__ void set_last(T* out, int count) {
  out[count] = 1;  // inside
}

template <class T>
void set_last_of_new_array() {
  const Array<T> values(8);
  set_last<T><<<1, 1>>>(values, 8);
}

}  // namespace

KERNEL_SCENARIO(template_has_one_bug_for_all_of_its_types) {
  set_last_of_new_array<int>();  // => buffer-overrun count=3
  set_last_of_new_array<short>();
  set_last_of_new_array<double>();
}

namespace {

__global__ void add_wide(char* bytes, int offset) {
  atomicAdd(reinterpret_cast<unsigned long long*>(bytes + offset), 1ULL);  // inside
}

}  // namespace

KERNEL_SCENARIO(misaligned_atomic_outlasts_its_fault) {
  const Array<char> bytes(64);
  add_wide<<<1, 1>>>(bytes + 4, 4);
  CHECK(bytes.at(8) == 1);
  add_wide<<<64, 256>>>(bytes, 4);  // => misaligned-access
  CHECK(cudaDeviceSynchronize() == cudaErrorMisalignedAddress);
}

namespace {

__global__ void follow(int* const* table, int index, int* out) {
  *out = (*table)[index];  // inside
}

}  // namespace

KERNEL_SCENARIO(loaded_pointers_are_looked_up) {  // options: --kernels all
  const Array<int> row(8), out(1);
  const Array<int*> table(1);
  int* variable = nullptr;
  cudaGetSymbolAddress(reinterpret_cast<void**>(&variable), counts);
  table.set(0, variable);
  follow<<<1, 1>>>(table, 3, out);
  table.set(0, row);
  follow<<<1, 1>>>(table, 7, out);
  follow<<<1, 1>>>(table, 8, out);  // => out-of-bounds
  table.set(0, Array<int>(8));
  follow<<<1, 1>>>(table, 0, out);  // => use-after-free
  table.set(0, nullptr);
  follow<<<1, 1>>>(table, 0, out);  // => null-argument
}

namespace {

__global__ void copy_through_tile(const float* in, unsigned staged, float* out) {
  __shared__ float tile[32];
  // Both loads are on one line, for the mark.
  // clang-format off
  if (threadIdx.x < staged) { tile[threadIdx.x] = in[threadIdx.x]; } __syncthreads(); out[threadIdx.x] = tile[31 - threadIdx.x];  // inside
  // clang-format on
}

}  // namespace

KERNEL_SCENARIO(memory_that_was_never_written) {  // options: --uninitialized
  const Array<float> out(32);
  auto* in = reinterpret_cast<float*>(allocate(32 * sizeof(float)));
  cudaMemset(in, 0, 31 * sizeof(float));
  copy_through_tile<<<1, 32>>>(in, 31, out);  // => uninitialized-read warning=1
  cudaMemset(out, 0, 32 * sizeof(float));
  copy_through_tile<<<1, 32>>>(out, 32, out);
  cudaFree(in);
}

namespace {

__global__ void add_up(const int* in, int* out) {
  atomicAdd(out, in[threadIdx.x]);  // inside
}

}  // namespace

KERNEL_SCENARIO(last_element_was_never_written) {  // options: --uninitialized
  const Array<int> out(1);
  int* in = nullptr;
  cudaMallocAsync(&in, 32 * sizeof(int), nullptr);  // => made
  cudaMemsetAsync(in, 0, 31 * sizeof(int));
  add_up<<<1, 31>>>(in, out);
  add_up<<<1, 32>>>(in, out);  // => uninitialized-read
  cudaDeviceSynchronize();
  cudaFreeAsync(in, nullptr);
}
