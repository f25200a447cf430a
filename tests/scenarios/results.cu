// Correct kernels whose results are checked. A GPU and the emulator must both give them.

#undef NDEBUG
#include <cassert>
#include <cstdlib>

#include "scenario.hpp"

namespace {

constexpr unsigned kAll = ~0U;

// Each thread loops for a time of its own, and all must be together again for the shuffles.
__global__ void sum_collatz_steps(unsigned* sums) {
  unsigned steps = 0;
  for (unsigned n = threadIdx.x + 1; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  for (int distance = 16; distance != 0; distance /= 2) steps += __shfl_xor_sync(kAll, steps, distance);
  sums[threadIdx.x / 32] = steps;
}

__global__ void meet_in_both_branches(unsigned* out) {
  __shared__ unsigned values[32];
  if (threadIdx.x % 2 == 0) {
    values[threadIdx.x] = threadIdx.x * 10;
    __syncwarp();
    out[threadIdx.x] = __ballot_sync(0x55555555, threadIdx.x < 8);
  } else {
    __syncwarp();
    out[threadIdx.x] = values[threadIdx.x - 1];
  }
}

__global__ void count_at_barriers(int* out) {
  if (threadIdx.x >= 100) return;
  const int thirds = __syncthreads_count(static_cast<int>(threadIdx.x % 3 == 0));
  const int all = __syncthreads_and(static_cast<int>(threadIdx.x < 100));
  out[threadIdx.x] = thirds * 10 + all;
}

// One warp hands values to another through two named barriers.
__global__ void hand_over(int* total) {
  __shared__ int slot[32];
  for (int round = 0; round < 5; ++round) {
    if (threadIdx.x < 32) {
      slot[threadIdx.x] = round;
      asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      atomicAdd(total, slot[threadIdx.x - 32]);
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

// The lanes of one warp compete for the lock, so those that spin must let its holder go on.
__global__ void count_under_a_lock(int* lock, volatile int* count) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
  __threadfence();
  *count = *count + 1;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void follow_the_block_before(volatile unsigned* sums) {
  unsigned before = 0;
  while (blockIdx.x != 0 && (before = sums[blockIdx.x - 1]) == 0) continue;
  sums[blockIdx.x] = before + blockIdx.x + 1;
}

__global__ void wait_for_all_blocks(unsigned* arrived) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) != gridDim.x) continue;
  }
  __syncthreads();
}

struct Pair {
  double real;
  int whole;
};

__device__ __noinline__ Pair fibonacci(int n) {
  if (n < 2) return {0.5, n};
  const Pair a = fibonacci(n - 1);
  const Pair b = fibonacci(n - 2);
  return {a.real + b.real, a.whole + b.whole};
}

__global__ void recurse(Pair* out) { out[threadIdx.x] = fibonacci(static_cast<int>(threadIdx.x % 8)); }

struct Shape {
  // NOLINTNEXTLINE(modernize-use-equals-default): nvcc 12.4 leaves a defaulted one out of the table.
  __device__ virtual ~Shape() {}
  [[nodiscard]] __device__ virtual int corners() const = 0;
};
struct Triangle : Shape {
  [[nodiscard]] __device__ int corners() const override { return 3; }
};
struct Square : Shape {
  [[nodiscard]] __device__ int corners() const override { return 4; }
};

__global__ void make_shapes(Shape** shapes) {
  shapes[threadIdx.x] = threadIdx.x % 2 == 0 ? static_cast<Shape*>(new Triangle()) : new Square();
}

__global__ void count_corners(Shape** shapes, int* total) {
  atomicAdd(total, shapes[threadIdx.x]->corners());
  delete shapes[threadIdx.x];
}

__global__ void exhaust_the_heap(int* is_null) {
  void* volatile block = malloc(size_t{1} << 30);
  *is_null = static_cast<int>(block == nullptr);
  free(block);
}

__device__ int primes[] = {2, 3, 5, 7};
__device__ int* last_prime = &primes[3];
__constant__ double halves[] = {0.5, -1.5};
__managed__ int calls = 40;

__global__ void read_variables(double* out, int which) {
  *out = primes[which] + *last_prime + halves[which];
  ++primes[which];
  ++calls;
}

__global__ void use_every_space(int4* out, int4 given, int index) {
  extern __shared__ int4 dynamic[];
  __shared__ char fixed[3];
  int local[4] = {given.x, given.y, given.z, given.w};
  local[index] = -1;
  fixed[index] = -2;
  dynamic[threadIdx.x] = {local[0], local[1], local[3 - index], static_cast<int>(threadIdx.x)};
  __syncthreads();
  out[threadIdx.x] = dynamic[blockDim.x - 1 - threadIdx.x];
  out[threadIdx.x].x += static_cast<signed char>(fixed[index]);
}

__global__ void choose(int* out) {
  int value = 0;
  // clang-format off
  asm volatile("{ targets: .branchtargets one, two, three; brx.idx %1, targets;"
               "one: add.s32 %0, %0, 1; two: add.s32 %0, %0, 10; three: add.s32 %0, %0, 100; }"
               : "+r"(value) : "r"(threadIdx.x % 3));
  // clang-format on
  out[threadIdx.x] = value;
}

__global__ void wait_a_second() {
  const long long start = clock64();
  while (clock64() - start < 1'000'000'000) continue;
}

__global__ void insist(int value) { assert(value == 1); }
__global__ void store_at(char* address) { *reinterpret_cast<int*>(address) = 1; }

}  // namespace

KERNEL_SCENARIO(threads_part_and_join_again) {
  const Array<unsigned> sums(2);
  sum_collatz_steps<<<1, 64>>>(sums);
  CHECK(sums.at(0) == 552 && sums.at(1) == 1144);

  const Array<unsigned> out(32);
  meet_in_both_branches<<<1, 32>>>(out);
  CHECK(out.at(2) == 0x55 && out.at(31) == 300);

  const Array<int> chosen(32);
  choose<<<1, 32>>>(chosen);
  CHECK(chosen.at(3) == 111 && chosen.at(4) == 110 && chosen.at(5) == 100);
}

KERNEL_SCENARIO(barriers_count_and_have_names) {
  const Array<int> out(128);
  count_at_barriers<<<1, 100>>>(out);
  CHECK(out.at(0) == 341 && out.at(99) == 341);

  const Array<int> total(1);
  hand_over<<<1, 64>>>(total);
  CHECK(total.at(0) == 320);
}

KERNEL_SCENARIO(threads_and_blocks_wait_for_each_other) {
  const Array<int> words(2);
  count_under_a_lock<<<8, 64>>>(words, words + 1);
  CHECK(words.at(1) == 512);

  const Array<unsigned> sums(500);
  follow_the_block_before<<<500, 1>>>(sums);
  CHECK(sums.at(499) == 500 * 501 / 2);

  const Array<unsigned> arrived(1);
  wait_for_all_blocks<<<20, 64>>>(arrived);
  wait_a_second<<<1, 1>>>();
  CHECK(arrived.at(0) == 20);
}

KERNEL_SCENARIO(functions_recurse_and_are_virtual) {
  const Array<Pair> pairs(32);
  recurse<<<1, 32>>>(pairs);
  CHECK(pairs.at(7).whole == 13 && pairs.at(7).real == 10.5 && pairs.at(9).whole == 1);

  const Array<Shape*> shapes(64);
  const Array<int> results(2);
  make_shapes<<<1, 64>>>(shapes);
  count_corners<<<1, 64>>>(shapes, results);
  exhaust_the_heap<<<1, 1>>>(results + 1);
  CHECK(results.at(0) == 32 * 7 && results.at(1) == 1);
}

KERNEL_SCENARIO(variables_start_with_their_values) {
  CHECK(calls == 40);
  const auto read = [] {
    const Array<double> out(1);
    read_variables<<<1, 1>>>(out, 1);
    return out.at(0);
  };
  CHECK(read() == 8.5);
  CHECK(read() == 9.5 && calls == 42);
  const double other = 2;
  cudaMemcpyToSymbol(halves, &other, sizeof other, sizeof other);
  CHECK(read() == 14);
  cudaDeviceReset();
  CHECK(read() == 8.5);
}

KERNEL_SCENARIO(every_state_space_holds_its_values) {
  const Array<int4> out(40);
  use_every_space<<<1, 40, 40 * sizeof(int4)>>>(out, {10, 20, 30, 40}, 1);
  const int4 first = out.at(0);
  CHECK(first.x == 8 && first.y == -1 && first.z == 30 && first.w == 39);
}

KERNEL_SCENARIO(fault_is_told_at_the_next_sync_and_ever_after) {  // options: --kernels off
  char* block = allocate(64);
  store_at<<<1, 1>>>(block + 1);
  CHECK(cudaGetLastError() == cudaSuccess);
  CHECK(cudaDeviceSynchronize() == cudaErrorMisalignedAddress);  // => gpu-fault
  CHECK(cudaFree(block) == cudaErrorMisalignedAddress);
}

KERNEL_SCENARIO(failed_assertion_ends_the_context) {
  insist<<<1, 1>>>(1);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  insist<<<1, 1>>>(2);
  CHECK(cudaDeviceSynchronize() == cudaErrorAssert);  // => api-error
}
