// Shares a grid's blocks among cores. They start in order, so a block may wait for an earlier one.

#include "sim/emulate/launch.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cfenv>
#include <cstring>
#include <list>
#include <system_error>
#include <thread>

#include "sim/emulate/block.hpp"

namespace cuguard::emulate {
namespace {

// Instructions, by warps. A shorter kernel is done before another thread could have started.
constexpr std::uint64_t kWorthThreads = 10'000;
// After so many rounds in which all its blocks only polled, a core takes on one more.
constexpr unsigned kIdleRounds = 8;

class Scheduler {
 public:
  explicit Scheduler(Grid& grid)
      : grid_(grid),
        blocks_(std::uint64_t{grid.launch.grid[0]} * grid.launch.grid[1] * grid.launch.grid[2]),
        most_resident_(std::uint64_t{kMultiprocessors} *
                       std::min(kThreadsPerMultiprocessor / std::max(grid.threads, kLanes),
                                kBlocksPerMultiprocessor)) {}

  void run() {
    work(true);
    for (std::thread& helper : helpers_) helper.join();
  }

 private:
  void work(bool is_first) {
    // The program may have chosen to round otherwise, or to flush subnormal numbers.
    std::fenv_t own;
    std::fegetenv(&own);
    std::fesetenv(FE_DFL_ENV);
    Tally tally;
    try {
      run_blocks(tally, is_first);
    } catch (const Stop& stop) {
      end_with(stop);
    } catch (const std::bad_alloc&) {
      end_with({Ending::unmodelled, "more registers than the host has memory for"});
    }
    std::fesetenv(&own);
    const std::lock_guard lock(grid_.mutex);
    grid_.outcome.instructions += tally.by_threads;
  }

  void end_with(const Stop& stop) {
    if (is_stopped_.exchange(true)) return;
    const std::lock_guard lock(grid_.mutex);
    grid_.outcome.ending = stop.ending;
    grid_.outcome.cause = stop.cause;
  }

  void run_blocks(Tally& tally, bool may_start_helpers) {
    std::list<Block> resident;
    take_on_block(resident);
    std::uint64_t ended = 0;
    std::uint64_t waiting_since = 0;
    for (unsigned idle = 0; !resident.empty() && !is_stopped_;) {
      idle = advance(resident, tally) ? 0 : idle + 1;
      if (idle != 0) std::this_thread::yield();
      // Hardware runs many blocks at once, and some programs count on that.
      if (idle >= kIdleRounds && started_ - ended_ < most_resident_) take_on_block(resident);

      if (may_start_helpers && tally.by_warps > kWorthThreads) {
        may_start_helpers = false;
        start_helpers();
      }
      if (std::exchange(ended, ended_) != ended) waiting_since = tally.by_warps;
      if (tally.by_warps - waiting_since > grid_.launch.patience) {
        throw Stop{Ending::endless,
                   fmt::format("no block ended within {} instructions", grid_.launch.patience)};
      }
    }
  }

  // Whether any did more than poll.
  bool advance(std::list<Block>& resident, Tally& tally) {
    bool has_worked = false;
    for (auto block = resident.begin(); block != resident.end();) {
      const Block::Progress progress = block->advance(tally);
      has_worked = has_worked || progress != Block::Progress::polling;
      if (progress == Block::Progress::ended) ++ended_;
      const bool stays =
          progress != Block::Progress::ended || (resident.size() == 1 && start(*block));
      block = stays ? std::next(block) : resident.erase(block);
    }
    if (resident.empty()) take_on_block(resident);
    return has_worked;
  }

  bool start(Block& block) {
    const std::uint64_t number = started_++;
    if (number < blocks_) block.start(number);
    return number < blocks_;
  }

  void take_on_block(std::list<Block>& resident) {
    if (started_ < blocks_ && !start(resident.emplace_back(grid_))) resident.pop_back();
  }

  void start_helpers() {
    const std::uint64_t left = blocks_ - std::min<std::uint64_t>(started_, blocks_);
    try {
      while (helpers_.size() < std::min<std::uint64_t>(grid_.launch.cores - 1, left)) {
        helpers_.emplace_back([this] { work(false); });
      }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer will do.
    }
  }

  Grid& grid_;
  const std::uint64_t blocks_;
  const std::uint64_t most_resident_;
  std::atomic<std::uint64_t> started_ = 0;
  std::atomic<std::uint64_t> ended_ = 0;
  std::atomic<bool> is_stopped_ = false;
  std::vector<std::thread> helpers_;
};

}  // namespace

Outcome run(const Program& program, const Launch& launch, Device& device) {
  Grid grid{program, launch, device, launch.block[0] * launch.block[1] * launch.block[2]};
  grid.parameters.resize(launch.parameters.size() + 1);
  std::memcpy(grid.parameters.data(), launch.parameters.data(), launch.parameters.size());
  grid.thread_indices.resize((grid.threads + kLanes - 1) / kLanes);
  for (unsigned thread = 0; thread < grid.threads; ++thread) {
    auto& indices = grid.thread_indices[thread / kLanes];
    indices[0][thread % kLanes] = thread % launch.block[0];
    indices[1][thread % kLanes] = thread / launch.block[0] % launch.block[1];
    indices[2][thread % kLanes] = thread / launch.block[0] / launch.block[1];
  }
  Scheduler(grid).run();
  return std::move(grid.outcome);
}

}  // namespace cuguard::emulate
