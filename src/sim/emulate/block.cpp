#include "sim/emulate/block.hpp"

#include <fmt/format.h>

#include <cstring>

namespace cuguard::emulate {

Block::Block(Grid& grid) : grid(grid) {
  shared.resize(grid.program.dynamic_shared_offset + grid.launch.dynamic_shared_bytes);
  warps_.reserve(grid.thread_indices.size());
  while (warps_.size() < grid.thread_indices.size()) warps_.emplace_back(*this, warps_.size());
}

void Block::start(std::uint64_t number) {
  for (unsigned axis = 0; axis < index.size(); ++axis) {
    index[axis] = number % grid.launch.grid[axis];
    number /= grid.launch.grid[axis];
  }
  // So that no result depends on which block this core ran before.
  std::memset(shared.data(), 0, shared.size());
  for_each_lane(std::exchange(barriers_in_use_, 0), [&](unsigned used) { barriers_[used] = {}; });
  for (Warp& warp : warps_) warp.start();
}

Block::Progress Block::advance(Tally& tally) {
  bool is_alive = false;
  bool has_run = false;
  bool has_worked = false;
  for (Warp& warp : warps_) {
    const Warp::Turn turn = warp.take_turn(tally);
    is_alive = is_alive || warp.alive() != 0;
    has_run = has_run || turn != Warp::Turn::blocked;
    has_worked = has_worked || turn == Warp::Turn::worked;
  }
  if (!is_alive) return Progress::ended;
  if (!open_barriers() && !has_run) {
    throw Stop{Ending::endless,
               fmt::format("all threads of block ({}, {}, {}) wait at barriers that cannot open",
                           index[0], index[1], index[2])};
  }
  return has_worked ? Progress::working : Progress::polling;
}

// Barriers count whole warps, and do not wait for threads that have ended.
bool Block::open_barriers() {
  const std::uint32_t before = barriers_in_use_;
  for_each_lane(before, [&](unsigned number) {
    Barrier& barrier = barriers_[number];
    unsigned present = 0;
    bool is_anyone_missing = false;
    for (const Warp& warp : warps_) {
      const Lanes arrived = barrier.arrived[warp.number];
      const bool is_complete = (warp.alive() & ~arrived) == 0;
      present += is_complete && arrived != 0 ? kLanes : 0;
      is_anyone_missing = is_anyone_missing || !is_complete;
    }
    if (is_anyone_missing && (barrier.expected == 0 || present < barrier.expected)) return;
    for (Warp& warp : warps_) warp.pass_barrier(number);
    barrier = {};
    barriers_in_use_ &= ~(1U << number);
  });
  return barriers_in_use_ != before;
}

}  // namespace cuguard::emulate
