// Runs a kernel on the emulator, in the simulated device's memory.

#include <sys/mman.h>

#include <thread>

#include "sim/code.hpp"
#include "sim/emulate/launch.hpp"
#include "text/bytes.hpp"

namespace cuguard::sim {
namespace {

class MappedMemory : public emulate::Device {
 public:
  MappedMemory(State& state, Heap& heap) : state_(state), heap_(heap) {}

  // As on hardware, a kernel can reach the whole of each page that holds any block.
  [[nodiscard]] emulate::Region region_at(std::uint64_t address) const override {
    if (address - heap_.begin() < heap_.size()) return region(heap_.begin(), heap_.size());
    if (address - state_.drivers_page < kPage) return region(state_.drivers_page, kPage);
    const auto next = state_.allocations.upper_bound(address);
    if (next != state_.allocations.begin()) {
      if (const emulate::Region before = pages_of(std::prev(next)->second); before.holds(address)) {
        return before;
      }
    }
    const emulate::Region after =
        next != state_.allocations.end() ? pages_of(next->second) : emulate::Region();
    return after.holds(address) ? after : emulate::Region();
  }

  std::uint64_t allocate(std::uint64_t size) override { return heap_.allocate(size); }
  bool free(std::uint64_t address) override { return heap_.free(address); }

 private:
  [[nodiscard]] emulate::Region region(std::uint64_t begin, std::uint64_t size) const {
    return {begin, size, state_.bytes_at(begin)};
  }

  [[nodiscard]] emulate::Region pages_of(const Allocation& block) const {
    constexpr std::uint64_t kHostPage = 4096;
    const bool is_the_programs = block.memory == Memory::registered;
    const std::uint64_t page = is_the_programs ? kHostPage : kPage;
    const std::uint64_t begin = block.address / page * page;
    emulate::Region pages = region(begin, round_up(block.address + block.size, page) - begin);
    if (!is_the_programs) return pages;
    // It may have unmapped what it registered.
    pages.is_writable = (block.flags & CU_MEMHOSTREGISTER_READ_ONLY) == 0;
    return msync(pages.bytes, pages.size, MS_ASYNC) == 0 ? pages : emulate::Region();
  }

  State& state_;
  Heap& heap_;
};

CUresult fault_for(emulate::Ending ending) {
  // clang-format off
  switch (ending) {
    case emulate::Ending::illegal_address:    return CUDA_ERROR_ILLEGAL_ADDRESS;
    case emulate::Ending::misaligned_address: return CUDA_ERROR_MISALIGNED_ADDRESS;
    case emulate::Ending::bad_call:           return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    case emulate::Ending::failed_assertion:   return CUDA_ERROR_ASSERT;
    case emulate::Ending::trap:               return CUDA_ERROR_LAUNCH_FAILED;
    case emulate::Ending::endless:            return CUDA_ERROR_LAUNCH_TIMEOUT;
    default:                                  return CUDA_SUCCESS;
  }
  // clang-format on
}

}  // namespace

void execute(State& state, Kernel& kernel, const CUDA_KERNEL_NODE_PARAMS_v3& launch,
             const Arguments& arguments) {
  const emulate::Program* program = kernel.program(state);
  if (program == nullptr) {
    tell({kernel.lack.empty() ? Shortfall::kKernelWithoutPtx : Shortfall::kUnmodelledKernel,
          kernel.name, kernel.lack});
    return;
  }
  static const unsigned kCores = std::max(std::thread::hardware_concurrency(), 1U);
  CUctx_st& context = *current_context();
  context.heap.open(state.pool_arena, context.limits[CU_LIMIT_MALLOC_HEAP_SIZE]);
  MappedMemory memory(state, context.heap);
  const emulate::Outcome outcome =
      emulate::run(*program,
                   {{launch.gridDimX, launch.gridDimY, launch.gridDimZ},
                    {launch.blockDimX, launch.blockDimY, launch.blockDimZ},
                    launch.sharedMemBytes,
                    arguments.bytes,
                    settings().patience,
                    kCores},
                   memory);
  context.output += outcome.output;
  context.failed_assertions += outcome.failed_assertions;
  context.pending_fault = fault_for(outcome.ending);
  context.cause_of_fault = outcome.cause;
  if (outcome.ending == emulate::Ending::endless) {
    tell({Shortfall::kEndlessKernel, kernel.name, outcome.cause});
  }
  if (outcome.ending == emulate::Ending::unmodelled) {
    tell({Shortfall::kUnmodelledKernel, kernel.name, outcome.cause});
  }
}

}  // namespace cuguard::sim
