// A kernel and all that it can call, decoded once for any number of launches.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "device_code/ptx/syntax.hpp"
#include "sim/emulate/numbers.hpp"

namespace cuguard::emulate {

class Warp;
struct Instruction;
struct Routine;
using ptx::Space;

// A register of the running function, or with kConstant one of the program's constants.
using Slot = std::uint32_t;
inline constexpr Slot kConstant = Slot{1} << 31;
inline constexpr Slot kZero = kConstant;
inline constexpr Slot kNoSlot = ~Slot{0};

// Every function's first registers.
enum : Slot {
  kSink,        // For results that nobody wants.
  kCarry,       // Of add.cc and its kin.
  kCallSite,    // The instruction that called it.
  kCallee,      // Its own Routine.
  kFrameBegin,  // Its part of the thread's local memory.
  kFrameEnd,
  kFirstFreeSlot
};

// The outcomes of comparing two numbers.
enum Relation : std::uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

// What an instruction's modifiers say, other than which row it is.
struct Mode {
  Type first_type;
  Type last_type;
  Rounding rounding = Rounding::nearest_even;
  bool rounds_to_integer = false;
  bool flushes = false;       // .ftz
  bool saturates = false;     // .sat
  bool rectifies = false;     // .relu
  bool stays_finite = false;  // .satfinite
  std::uint8_t relations = 0;
  // A comparison's result is the bit of this at 2 * (the relation holds) + (the third operand).
  std::uint8_t truth_table = 0b1100;
  Space space = Space::generic;
};

enum class Flow : std::uint8_t {
  onward,
  branch,
  call,
  leave,    // The function.
  exit,     // The thread.
  meeting,  // Waits for the lanes in its last operand, and then executes.
  barrier,  // Waits for the block, and then executes.
  arrival,  // At a barrier, without waiting.
};

using Handler = void (*)(Warp&, const Instruction&, Lanes);

struct Instruction {
  Handler execute = nullptr;
  Flow flow = Flow::onward;
  bool is_guard_negated = false;
  bool is_counted = false;  // One is, of those that stand for an instruction of the PTX.
  bool polls = false;       // A loop may be waiting for what it reads to change.
  Slot guard = kNoSlot;
  std::uint8_t operand_count = 0;
  std::array<Slot, 9> operands = {kZero, kZero, kZero, kZero, kZero, kZero, kZero, kZero, kZero};
  Slot second_result = kSink;  // After a "|".
  // What is added to its address, how far away its target is, or the index of its call.
  std::int64_t number = 0;
  Mode mode = {};
};

// Where an argument or a result is: in a register, or else in the frame.
struct Place {
  Slot slot = kNoSlot;
  std::uint64_t offset = 0;
  std::uint64_t size = sizeof(Bits);
};

struct Signature {
  std::vector<Place> results;
  std::vector<Place> parameters;
};

struct Call : Signature {
  const Routine* caller = nullptr;
  const Routine* callee = nullptr;  // Null if the first operand has its address.
};

struct Routine : Signature {
  std::vector<Instruction> code;
  Slot registers = kFirstFreeSlot;
  std::uint64_t frame_size = 0;
  std::string lack;  // Why it has no code.
};

// Hardware keeps the start of a block's shared memory for itself.
inline constexpr std::uint64_t kReservedSharedBytes = 1024;

inline constexpr unsigned kMostThreads = ptx::kMostThreads;

struct Program {
  [[nodiscard]] const Routine& kernel() const { return routines.front(); }

  std::deque<Routine> routines;
  std::map<std::uint64_t, const Routine*> by_address;
  std::vector<Call> calls;
  std::vector<Register> constants{1};
  std::uint64_t most_threads = kMostThreads;
  std::uint64_t static_shared_bytes = 0;
  std::uint64_t dynamic_shared_offset = kReservedSharedBytes;
};

}  // namespace cuguard::emulate
