// How a warp's threads wait for each other, and for the rest of their block.

#include "sim/emulate/block.hpp"

namespace cuguard::emulate {

// Executes the instruction at which the path has waited.
void Warp::resume(Path& path) {
  const Instruction& instruction = path.next[-1];
  enter(path.base);
  instruction.execute(*this, instruction, path.lanes);
  path.state = Path::kReady;
  path.barrier = 0;
}

void Warp::meet(const Instruction& instruction, Path path) {
  const Register& offered = value(instruction.operands[1]);
  if (path.lanes == alive_) {
    posted = offered;
    met = alive_;
    resume(path);
  } else {
    const Register& mask = value(instruction.operands[instruction.operand_count - 1]);
    for_each_lane(path.lanes, [&](unsigned lane) {
      posted[lane] = offered[lane];
      awaited_[lane] = static_cast<Lanes>(mask[lane]);
    });
    in_meetings_ |= path.lanes;
    path.state = Path::kInMeeting;
  }
  add(path);
}

// Those who meet may be at different instructions. A mask that names a thread which never comes
// has no defined effect, and programs that have one mostly get by on hardware.
void Warp::end_meetings(bool is_stuck) {
  met = 0;
  for (Lanes left = in_meetings_; left != 0;) {
    const Lanes mask = awaited_[std::countr_zero(left)];
    const Lanes party = lanes_where(left, [&](unsigned lane) { return awaited_[lane] == mask; });
    if (is_stuck || (mask & alive_ & ~party) == 0) met |= party;
    left &= ~party;
  }
  if (met == 0) return;

  in_meetings_ &= ~met;
  for (Path path : std::exchange(paths_, {})) {
    if (path.state == Path::kInMeeting && (path.lanes & met) != 0) {
      add({path.next, path.lanes & ~met, path.base, path.state});
      path.lanes &= met;
      resume(path);
    }
    add(path);
  }
}

// The operands are the result, the barrier, the number of threads and the vote.
void Warp::arrive(const Instruction& instruction, Path path) {
  const unsigned first = std::countr_zero(path.lanes);
  const auto which =
      static_cast<std::uint8_t>(value(instruction.operands[1])[first] % Block::kBarriers);
  Block::Barrier& barrier = block.barrier(which);
  barrier.arrived[number] |= path.lanes;
  barrier.expected = static_cast<unsigned>(value(instruction.operands[2])[first]);
  if (instruction.operands[0] != kSink) {
    const Register& votes = value(instruction.operands[3]);
    barrier.voters += std::popcount(path.lanes);
    for_each_lane(path.lanes, [&](unsigned lane) { barrier.ayes += votes[lane] & 1; });
  }
  if (instruction.flow == Flow::barrier) {
    path.state = Path::kAtBarrier;
    path.barrier = which;
  }
  add(path);
}

void Warp::pass_barrier(unsigned barrier) {
  for (Path& path : paths_) {
    if (path.state == Path::kAtBarrier && path.barrier == barrier) resume(path);
  }
}

}  // namespace cuguard::emulate
