// What the checker's own parts cost, and how that grows. These need no GPU.

#include <benchmark/benchmark.h>
#include <dlfcn.h>
#include <malloc.h>

#include <numeric>
#include <random>

#include "depth.hpp"
#include "ledger/writer.hpp"
#include "report/builder.hpp"
#include "report/renderers.hpp"
#include "report/text_report.hpp"
#include "stack/depot.hpp"
#include "text/quantities.hpp"
#include "track/page_filter.hpp"
#include "track/tracker.hpp"

namespace cuguard {
namespace {

constexpr std::uint64_t kBase = std::uint64_t{1} << 40;
constexpr std::uint64_t kBlock = 4096;

struct Process {
  ledger::Writer ledger{ledger::Storage(std::size_t{1} << 30), 0};
  track::Tracker tracker{ledger};

  void allocate(std::uint64_t index, StackId stack = 0) {
    tracker.blocks.add({kBase + index * kBlock, kBlock},
                       {&resources::device_memory, "cudaMalloc", stack});
  }
  void free(std::uint64_t index) {
    tracker.release(kBase + index * kBlock, Releaser::device_free, {"cudaFree", 0});
  }

  // A stack of 20 frames in this program, which differs from others in its innermost.
  StackId add_stack(std::uint64_t index) {
    const elf::Module& self = *elf::module_at(reinterpret_cast<std::uintptr_t>(&format_bytes));
    if (module == 0) module = ledger.add_module(self.path, self.build_id);
    std::vector<NativeFrame> frames(
        20, {reinterpret_cast<std::uintptr_t>(&format_bytes) - self.bias, module});
    frames[0].offset += index;
    return ledger.add_stack(frames, {}, index);
  }

  ModuleId module = 0;
};

double heap_in_use() {
#if __GLIBC_PREREQ(2, 33)
  const auto heap = mallinfo2();
#else
  const auto heap = mallinfo();  // NOLINT(concurrency-mt-unsafe): it has only one thread here.
#endif
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

[[gnu::noinline]] StackId capture_here(stack::Depot& depot) {
  return depot.capture(CUGUARD_RETURN_SLOT);
}

stack::FastUnwinder libunwind() {
  return reinterpret_cast<stack::FastUnwinder>(
      dlsym(dlopen("libunwind.so.8", RTLD_NOW), "unw_backtrace"));
}

void capture_known_stack(benchmark::State& state) {
  Process process;
  stack::Depot depot(process.ledger, libunwind(), std::nullopt);
  at_depth(20, [&] {
    while (state.KeepRunning()) benchmark::DoNotOptimize(capture_here(depot));
  });
}
BENCHMARK(capture_known_stack);

void unwind_stack(benchmark::State& state, stack::FastUnwinder unwinder) {
  at_depth(20, [&] {
    const auto first = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
    while (state.KeepRunning()) benchmark::DoNotOptimize(stack::unwind(first, unwinder));
  });
}
BENCHMARK_CAPTURE(unwind_stack, libunwind, libunwind());
BENCHMARK_CAPTURE(unwind_stack, boost, nullptr);

void filter_heap_pointer(benchmark::State& state) {
  static track::PageFilter filter;
  filter.add(kBase, kBlock);
  auto address = reinterpret_cast<std::uintptr_t>(&state);
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(address);
    benchmark::DoNotOptimize(filter.may_contain(address));
  }
}
BENCHMARK(filter_heap_pointer);

// Each pair has a new address, which is the worst case for what is remembered.
void allocate_and_free(benchmark::State& state) {
  Process process;
  std::uint64_t index = 0;
  const auto pair = [&] {
    process.allocate(index);
    process.free(index++);
  };
  while (index < 2 * track::kRemembered) pair();
  const double heap = heap_in_use();
  const std::size_t ledger_size = process.ledger.contents().size();
  while (state.KeepRunning()) pair();
  state.counters["heap_growth"] = heap_in_use() - heap;
  state.counters["ledger_growth"] =
      static_cast<double>(process.ledger.contents().size() - ledger_size);
}
BENCHMARK(allocate_and_free)->Iterations(10'000'000);

// What is remembered of freed blocks is full from the start, so that both sizes do the same work.
void hold_live_blocks(benchmark::State& state) {
  std::vector<std::uint64_t> order(state.range(0));
  std::iota(order.begin(), order.end(), track::kRemembered);
  if (state.range(1) != 0) std::shuffle(order.begin(), order.end(), std::mt19937(1));
  while (state.KeepRunning()) {
    state.PauseTiming();
    malloc_trim(0);
    Process process;
    for (std::uint64_t index = 0; index < track::kRemembered; ++index) {
      process.allocate(index);
      process.free(index);
    }
    const double heap = heap_in_use();
    state.ResumeTiming();
    for (std::uint64_t i = 0; i < order.size(); ++i) process.allocate(track::kRemembered + i);
    state.counters["bytes_per_block"] = (heap_in_use() - heap) / static_cast<double>(order.size());
    for (const std::uint64_t index : order) process.free(index);
  }
}
BENCHMARK(hold_live_blocks)
    ->ArgsProduct({{100'000, 1'000'000}, {0, 1}})
    ->ArgNames({"blocks", "shuffled"})
    ->Unit(benchmark::kMillisecond);

ledger::Ledger leaking_ledger(std::int64_t sites) {
  Process process;
  for (std::int64_t site = 0; site < sites; ++site) process.allocate(site, process.add_stack(site));
  process.ledger.end(ledger::Ending::exited);
  return ledger::parse(process.ledger.contents(), "");
}

void record_and_report_sites(benchmark::State& state) {
  while (state.KeepRunning()) {
    const double heap = heap_in_use();
    report::StackStore store;
    report::Builder builder(store, {true});
    builder.add(leaking_ledger(state.range(0)));
    const report::Report report = std::move(builder).finish();
    state.counters["bytes_per_site"] = (heap_in_use() - heap) / static_cast<double>(state.range(0));
    benchmark::DoNotOptimize(render_text(report, {}) + render_json(report) + render_html(report));
  }
}
BENCHMARK(record_and_report_sites)->Arg(1000)->Arg(10'000)->Unit(benchmark::kMillisecond);

void merge_ledgers(benchmark::State& state) {
  const ledger::Ledger ledger = leaking_ledger(1000);
  while (state.KeepRunning()) {
    report::StackStore store;
    report::Builder builder(store, {true});
    for (std::int64_t rank = 0; rank < state.range(0); ++rank) builder.add(ledger);
    benchmark::DoNotOptimize(std::move(builder).finish());
    state.counters["binaries_opened"] = static_cast<double>(store.symbolizer().binaries_opened());
  }
}
BENCHMARK(merge_ledgers)->Arg(256)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace cuguard
