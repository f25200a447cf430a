// Launches, red zones, GPU faults and graphs.

#include <sys/mman.h>
#include <ucontext.h>

#include <array>
#include <cstdint>
#include <thread>

#include "scenario.hpp"

namespace {

struct Span {
  int count;
  char* data;
};

__global__ void write_span(Span span) {
  if (static_cast<int>(threadIdx.x) < span.count) span.data[threadIdx.x] = 1;
}

template <class T>
__global__ void write_range(int /*tag*/, T* __restrict__ begin, const T* end, std::uintptr_t /*cookie*/) {
  if (begin != end) *begin = 1;
}

__global__ void write_far(char* out, size_t offset) { out[offset] = 1; }

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

__device__ char scratch[64];
__managed__ char shared_scratch[64];

void write(char* out, int count, cudaStream_t stream = nullptr) {
  write_bytes<<<1, 1024, 0, stream>>>(out, count);
  simulate_write(out, count);
}

struct Replay {
  cudaStream_t stream = nullptr;
  cudaGraphExec_t executable = nullptr;

  template <class Work>
  cudaGraph_t capture(Work work) {
    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    work();
    CHECK(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    return graph;
  }

  template <class Work>
  explicit Replay(Work work) {
    cudaStreamCreate(&stream);
    cudaGraph_t graph = capture([&] { work(stream); });
    cudaGraphInstantiate(&executable, graph);
    cudaGraphDestroy(graph);
  }

  ~Replay() {
    cudaStreamSynchronize(stream);
    cudaGraphExecDestroy(executable);
    cudaStreamDestroy(stream);
  }
};

}  // namespace

SCENARIO(host_pointer_then_a_hundred_failures) {
  std::array<char, 8> local{};
  char* device = allocate(8);
  write(local.data(), 8);  // => host-pointer
  for (int i = 0; i < 100; ++i) CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
  cudaMemset(device, 0, 8);
  cudaFree(device);
}

SCENARIO(host_pointer_to_a_template_kernel) {
  std::array<float, 1> local{};
  write_range<float><<<1, 1>>>(0, local.data(), nullptr, 0);  // => host-pointer
}

SCENARIO(harmless_addresses_in_launches) {
  std::array<char, 8> local{};
  char* block = allocate(512);
  char* next = allocate(512);
  char* variable = nullptr;
  cudaFree(next);
  cudaGetSymbolAddress(reinterpret_cast<void**>(&variable), scratch);
  write_range<char><<<1, 1>>>(0, block, block + 512, address_of(local.data()));
  write_range<char><<<1, 1>>>(0, block, block + 1, address_of(next));
  write_span<<<1, 1>>>({0, local.data()});
  write_bytes<<<1, 1>>>(nullptr, 0);
  write(variable, 64);
  write(shared_scratch, 64);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  cudaFree(block);
}

SCENARIO(suspect_becomes_the_error_when_the_gpu_faults) {
  std::array<char, 8> local{};
  write_span<<<1, 8>>>({0, local.data()});
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  write_span<<<1, 8>>>({8, local.data()});  // => host-pointer
  simulate_write(local.data(), 8);
  cudaDeviceSynchronize();
}

SCENARIO(fault_with_no_suspect_is_one_warning) {
  constexpr size_t kFar = size_t{1} << 39;
  char* block = allocate(8);
  write_far<<<1, 1>>>(block, kFar);
  simulate_write(block + kFar, 1);
  cudaDeviceSynchronize();  // => gpu-fault
  cudaDeviceSynchronize();
  cudaFree(block);
}

SCENARIO(stale_pointer_after_its_address_would_be_reused) {
  char* old = allocate(512);  // => made
  cudaFree(old);              // => released
  char* fresh = allocate(512);
  for (int i = 0; i < 3; ++i) write(old + 8, 8);  // => use-after-free count=3
  cudaFree(fresh);
}

SCENARIO(quarantine_returns_after_a_capture_ends_with_its_stream) {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed) == cudaSuccess);
  CHECK(cudaStreamDestroy(stream) == cudaSuccess);
  char* old = allocate(512);
  cudaFree(old);
  char* fresh = allocate(512);
  write(old, 8);  // => use-after-free
  cudaFree(fresh);
}

SCENARIO(red_zones_return_after_a_capture_ends_with_a_reset) {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);  // => leak
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed) == cudaSuccess);
  CHECK(cudaDeviceReset() == cudaSuccess);
  char* block = allocate(100);
  write(block, 101);
  cudaFree(block);  // => buffer-overrun
}

SIMULATED_SCENARIO(sync_on_one_gpu_leaves_the_suspects_of_another) {
  std::array<char, 8> local{};
  write_span<<<1, 8>>>({8, local.data()});  // => host-pointer
  simulate_write(local.data(), 8);
  cudaSetDevice(1);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  cudaSetDevice(0);
  cudaDeviceSynchronize();
}

SIMULATED_SCENARIO(fault_on_one_gpu_mutes_no_failure_on_another) {
  std::array<char, 8> local{};
  write(local.data(), 8);  // => host-pointer
  cudaDeviceSynchronize();
  cudaSetDevice(1);
  cudaSetDevice(99);  // => api-error
}

SCENARIO(fault_that_two_contexts_hear_of_is_one_finding) {
  std::array<char, 8> local{};
  cudaFree(nullptr);
  CUcontext other = nullptr;
  CHECK(cuCtxCreate(&other, nullptr, 0, 0) == CUDA_SUCCESS);
  cuCtxPopCurrent(&other);
  write_span<<<1, 8>>>({8, local.data()});  // => host-pointer
  simulate_write(local.data(), 8);
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
  cuCtxPushCurrent(other);
  cuCtxSynchronize();
}

GPU_SCENARIO(second_free_while_the_first_waits_for_a_kernel) {
  char* block = allocate(8);
  spin<<<1, 1>>>(1'000'000'000);
  const auto release = [=] { cudaFree(block); };  // => double-free
  std::thread other(release);
  release();
  other.join();
}

SCENARIO(kernel_fills_its_blocks_exactly) {
  for (const int size : {1, 400, 512, 1024}) {
    char* block = allocate(size);
    write(block, size);
    cudaFree(block);
  }
}

SCENARIO(kernel_writes_one_byte_too_far) {
  char* managed = nullptr;
  char* pinned = nullptr;
  char* device = allocate(512);  // => made
  cudaMallocManaged(&managed, 100);
  cudaMallocHost(&pinned, 100);
  write(device, 513);
  write(managed, 101);
  write(pinned, 101);
  cudaFree(device);      // => buffer-overrun bytes=512
  cudaFree(managed);     // => buffer-overrun
  cudaFreeHost(pinned);  // => buffer-overrun
}

SCENARIO(long_overrun_blames_only_the_block_that_it_starts_from) {
  char* first = allocate(16);
  char* second = allocate(16);
  write(first, 1000);
  cudaFree(second);
  cudaFree(first);  // => buffer-overrun
}

SCENARIO(overrun_of_a_block_that_is_never_freed) {
  char* block = allocate(100);  // => leak // => buffer-overrun
  write(block, 101);
}

SCENARIO(overrun_is_found_at_reset) {
  write(allocate(100), 101);  // => leak
  cudaDeviceReset();          // => buffer-overrun
}

SCENARIO(graph_points_at_freed_memory) {
  char* block = allocate(64);  // => made
  char* copied = allocate(64);
  const Replay kernel([&](cudaStream_t stream) { write_bytes<<<1, 1, 0, stream>>>(block, 1); });
  const Replay memset([&](cudaStream_t stream) { cudaMemsetAsync(copied, 0, 64, stream); });
  CHECK(cudaGraphLaunch(kernel.executable, kernel.stream) == cudaSuccess);
  cudaFree(block);  // => released
  cudaFree(copied);
  cudaGraphLaunch(kernel.executable, kernel.stream);  // => use-after-free
  cudaGraphLaunch(memset.executable, memset.stream);  // => use-after-free
}

SCENARIO(graph_was_updated_before_its_memory_was_freed) {
  char* old = allocate(64);
  char* fresh = allocate(64);
  Replay replay([&](cudaStream_t stream) { write_bytes<<<1, 1, 0, stream>>>(old, 1); });
  cudaGraph_t graph = replay.capture([&] { write_bytes<<<1, 1, 0, replay.stream>>>(fresh, 1); });
  cudaGraphExecUpdateResultInfo result{};
  CHECK(cudaGraphExecUpdate(replay.executable, graph, &result) == cudaSuccess);
  cudaGraphDestroy(graph);
  cudaFree(old);
  CHECK(cudaGraphLaunch(replay.executable, replay.stream) == cudaSuccess);
  cudaFree(fresh);
}

SCENARIO(graph_allocates_and_the_program_frees) {
  char* inner = nullptr;
  char* outer = nullptr;
  const Replay replay([&](cudaStream_t stream) {
    cudaMallocAsync(&inner, 64, stream);
    cudaMallocAsync(&outer, 64, stream);
    write_bytes<<<1, 1, 0, stream>>>(inner, 1);
    cudaFreeAsync(inner, stream);
  });
  for (int i = 0; i < 2; ++i) {
    CHECK(cudaGraphLaunch(replay.executable, replay.stream) == cudaSuccess);
    write_bytes<<<1, 1, 0, replay.stream>>>(outer, 1);
    CHECK(cudaFreeAsync(outer, replay.stream) == cudaSuccess);
  }
}

SCENARIO(call_from_the_very_top_of_a_stack) {
  constexpr std::size_t kStack = 1 << 20;
  auto* stack = static_cast<char*>(mmap(nullptr, 2 * kStack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  CHECK(mprotect(stack, kStack, PROT_READ | PROT_WRITE) == 0 && cudaFree(nullptr) == cudaSuccess);
  ucontext_t outer{};
  ucontext_t inner{};
  getcontext(&inner);
  inner.uc_stack = {stack, 0, kStack};
  inner.uc_link = &outer;
  makecontext(&inner, reinterpret_cast<void (*)()>(cudaDeviceSynchronize), 0);
  CHECK(swapcontext(&outer, &inner) == 0);
}
