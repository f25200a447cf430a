// One warp: its registers, and which of its threads run next.
//
// Threads that are at the same place form a path. The path that is furthest behind runs first, so
// paths join again as early as they can (see order.hpp).
#pragma once

#include <boost/container/static_vector.hpp>

#include "sim/emulate/grid.hpp"

namespace cuguard::emulate {

class Block;

// Instructions of the PTX.
struct Tally {
  std::uint64_t by_warps = 0;
  std::uint64_t by_threads = 0;
};

class Warp {
 public:
  // Both are stacks. Paths in different functions overlap in them, but use different lanes.
  struct Storage {
    std::vector<Register> registers;
    Buffer local;
  };

  enum class Turn { blocked, worked, polled };

  Warp(Block& block, unsigned number);

  void start();
  // Runs until it has ended, must wait, or has looped for a while. Throws Stop.
  Turn take_turn(Tally& tally);
  void pass_barrier(unsigned barrier);
  [[nodiscard]] Lanes alive() const { return alive_; }

  // The rest is for handlers.

  Register& result(Slot slot) { return registers_[slot]; }
  [[nodiscard]] const Register& value(Slot slot) const {
    return slot >= kConstant ? constants_[slot - kConstant] : registers_[slot];
  }

  // For one thread, and so not yet with a begin.
  Region local_memory();
  // Moves the end of a thread's frame. Throws Stop if the stack is full.
  void end_frame_at(unsigned lane, std::uint64_t end);

  [[noreturn]] void stop(Ending ending, unsigned lane, std::string_view deed) const;

  // In a meeting: the second operand of each lane, and who has come.
  Register posted;
  Lanes met = 0;

  const unsigned number;
  Block& block;
  bool has_written = false;  // To memory that other threads can see, in this turn.

 private:
  struct Path {
    // One that is set aside is polling, perhaps for what another path has yet to do.
    enum State : std::uint8_t { kReady, kSetAside, kInMeeting, kAtBarrier };

    const Instruction* next = nullptr;
    Lanes lanes = 0;
    Slot base = 0;  // Of its function's registers.
    State state = kReady;
    std::uint8_t barrier = 0;
  };

  void add(const Path& path);
  bool take_next(Path& path, const Instruction*& join);
  // Whether the turn goes on.
  bool follow(Path path, const Instruction* join, Tally& tally);
  bool transfer(const Instruction& instruction, Path path, Lanes lanes);
  bool go_round(Path path);
  [[nodiscard]] Lanes passing_guard(const Instruction& instruction) const;
  void enter(Slot base) { registers_ = storage_.registers.data() + base; }

  // In synchronize.cpp.
  void meet(const Instruction& instruction, Path path);
  void end_meetings(bool is_stuck);
  void arrive(const Instruction& instruction, Path path);
  void resume(Path& path);

  // In calls.cpp.
  void begin_kernel();
  void call(const Instruction& instruction, const Path& path);
  void call(const Routine& callee, const Instruction& instruction, const Path& path, Lanes lanes);
  void leave(const Path& path);
  void copy(const std::vector<Place>& from, Slot from_base, const std::vector<Place>& to,
            Slot to_base, Lanes lanes);

  const Program& program_;
  const Register* constants_;
  Register* registers_ = nullptr;
  Storage storage_;
  boost::container::static_vector<Path, kLanes> paths_;
  Lanes alive_ = 0;
  Lanes in_meetings_ = 0;
  std::array<Lanes, kLanes> awaited_{};  // By each lane that is in a meeting.
  unsigned rounds_ = 0;                  // Of loops.
  bool has_polled_ = false;
};

}  // namespace cuguard::emulate
