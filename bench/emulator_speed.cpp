// How many instructions of the PTX the emulator runs in a second, each counted once for each
// thread. The argument is the number of cores.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <thread>

#include "emulated_kernel.hpp"
#include "os/files.hpp"

namespace {

using cuguard::emulate::Launch;

// The kernel gets two arrays of ones and must fill a third with `expected`.
void measure(benchmark::State& state, const char* kernel, Launch launch, std::size_t elements,
             unsigned size, float expected) {
  cuguard::emulate::EmulatedKernels kernels({cuguard::read_file(CUGUARD_KERNELS).value_or("")});
  const auto a = kernels.make<float>(elements);
  const auto b = kernels.make<float>(elements);
  const auto result = kernels.make<float>(elements);
  std::ranges::fill(a, 1.0F);
  std::ranges::fill(b, 1.0F);
  launch.cores = state.range(0);
  std::uint64_t instructions = 0;
  while (state.KeepRunning()) {
    instructions += kernels.launch(kernel, launch, a, b, result, size).instructions;
  }
  if (std::ranges::count(result, expected) != std::ssize(result)) {
    state.SkipWithError("wrong result");
  }
  state.counters["instructions"] = {static_cast<double>(instructions), benchmark::Counter::kIsRate};
}

void vector_add(benchmark::State& state) {
  constexpr unsigned kCount = 1 << 22;
  measure(state, "add", {{kCount / 256, 1, 1}, {256, 1, 1}}, kCount, kCount, 2);
}

void tiled_matrix_product(benchmark::State& state) {
  constexpr unsigned kSide = 256;
  measure(state, "multiply", {{kSide / 16, kSide / 16, 1}, {16, 16, 1}}, std::size_t{kSide} * kSide,
          kSide, kSide);
}

void on_one_core_and_all(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(1)
      ->Arg(std::thread::hardware_concurrency())
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

BENCHMARK(vector_add)->Apply(on_one_core_and_all);
BENCHMARK(tiled_matrix_product)->Apply(on_one_core_and_all);

}  // namespace
