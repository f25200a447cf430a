#include "sim/emulate/warp.hpp"

#include <fmt/format.h>

#include "sim/emulate/block.hpp"

namespace cuguard::emulate {
namespace {

constexpr unsigned kRoundsInTurn = 64;
// Even a loop that writes, or that does not look as if it polled, may be waiting for another lane.
constexpr unsigned kRoundsBeforeGivingWay = 4096 * kRoundsInTurn;

}  // namespace

Warp::Warp(Block& block, unsigned number)
    : number(number),
      block(block),
      program_(block.grid.program),
      constants_(program_.constants.data()) {}

void Warp::start() {
  alive_ = low_bits(std::min(block.grid.threads - number * kLanes, kLanes));
  paths_ = {{program_.kernel().code.data(), alive_}};
  rounds_ = 0;
}

Warp::Turn Warp::take_turn(Tally& tally) {
  if (alive_ == 0) return Turn::blocked;
  if (storage_.registers.empty()) begin_kernel();
  has_polled_ = has_written = false;
  bool has_run = false;
  Path path;
  const Instruction* join = nullptr;
  while (take_next(path, join)) {
    has_run = true;
    if (!follow(path, join, tally)) break;
  }
  if (alive_ == 0) block.spare_storage.push_back(std::exchange(storage_, {}));
  if (!has_run) return Turn::blocked;
  return has_polled_ && !has_written ? Turn::polled : Turn::worked;
}

void Warp::add(const Path& path) {
  if (path.lanes == 0) return;
  for (Path& other : paths_) {
    if (other.next == path.next && other.base == path.base && other.state == path.state &&
        other.barrier == path.barrier) {
      other.lanes |= path.lanes;
      return;
    }
  }
  paths_.push_back(path);
}

// `join` is where it would catch up with another path.
bool Warp::take_next(Path& path, const Instruction*& join) {
  if (in_meetings_ != 0) end_meetings(false);
  const auto is_ready = [](const Path& other) { return other.state == Path::kReady; };
  if (std::ranges::none_of(paths_, is_ready)) {
    for (Path& other : paths_) {
      if (other.state == Path::kSetAside) other.state = Path::kReady;
    }
    if (in_meetings_ != 0 && std::ranges::none_of(paths_, is_ready)) end_meetings(true);
  }

  Path* first = nullptr;
  for (Path& other : paths_) {
    if (!is_ready(other)) continue;
    if (first == nullptr || other.base > first->base ||
        (other.base == first->base && std::less()(other.next, first->next))) {
      first = &other;
    }
  }
  if (first == nullptr) return false;
  path = std::exchange(*first, paths_.back());
  paths_.pop_back();

  join = nullptr;
  for (const Path& other : paths_) {
    if (!is_ready(other) || other.base != path.base) continue;
    if (join == nullptr || std::less()(other.next, join)) join = other.next;
  }
  return true;
}

Lanes Warp::passing_guard(const Instruction& instruction) const {
  const Register& guard = value(instruction.guard);
  Lanes lanes = 0;
#pragma GCC unroll 32
  for (unsigned lane = kLanes; lane-- != 0;) lanes = lanes * 2 + (guard[lane] & 1);
  return instruction.is_guard_negated ? ~lanes : lanes;
}

bool Warp::follow(Path path, const Instruction* join, Tally& tally) {
  enter(path.base);
  std::uint64_t count = 0;
  const Instruction* transferring = nullptr;
  Lanes lanes = 0;
  while (path.next != join && transferring == nullptr) {
    const Instruction& instruction = *path.next++;
    count += static_cast<unsigned>(instruction.is_counted);
    has_polled_ |= instruction.polls;
    lanes = instruction.guard == kNoSlot ? path.lanes : path.lanes & passing_guard(instruction);
    if (lanes == 0) continue;
    if (instruction.flow == Flow::onward) {
      instruction.execute(*this, instruction, lanes);
    } else {
      transferring = &instruction;
    }
  }
  tally.by_warps += count;
  tally.by_threads += count * std::popcount(path.lanes);
  if (transferring != nullptr) return transfer(*transferring, path, lanes);
  add(path);
  return true;
}

bool Warp::transfer(const Instruction& instruction, Path path, Lanes lanes) {
  add({path.next, path.lanes & ~lanes, path.base});
  path.lanes = lanes;
  switch (instruction.flow) {
    case Flow::branch:
      path.next = &instruction + instruction.number;
      if (instruction.number <= 0) return go_round(path);
      add(path);
      break;
    case Flow::call:
      call(instruction, path);
      return ++rounds_ % kRoundsInTurn != 0;  // Recursion needs no loop to take for ever.
    case Flow::leave:
      leave(path);
      break;
    case Flow::meeting:
      meet(instruction, path);
      break;
    case Flow::barrier:
    case Flow::arrival:
      arrive(instruction, path);
      return instruction.flow == Flow::barrier;
    default:
      alive_ &= ~lanes;
  }
  return true;
}

bool Warp::go_round(Path path) {
  const bool is_turn_over = ++rounds_ % kRoundsInTurn == 0;
  if (is_turn_over && ((has_polled_ && !has_written) || rounds_ % kRoundsBeforeGivingWay == 0)) {
    path.state = Path::kSetAside;
  }
  add(path);
  return !is_turn_over;
}

void Warp::stop(Ending ending, unsigned lane, std::string_view deed) const {
  const auto& thread = block.grid.thread_indices[number];
  throw Stop{ending, fmt::format("thread ({}, {}, {}) of block ({}, {}, {}) {}", thread[0][lane],
                                 thread[1][lane], thread[2][lane], block.index[0], block.index[1],
                                 block.index[2], deed)};
}

}  // namespace cuguard::emulate
