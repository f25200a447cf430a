// The part of a function that decides where its accesses go: integer arithmetic and branches.
#pragma once

#include <array>
#include <vector>

#include "device_code/ptx/syntax.hpp"

namespace cuguard::proof {

using ptx::Index;
using ptx::kNone;

// The numbers that an instruction takes a register's low bits for. Sums and products need none.
struct Type {
  unsigned bits = 0;
  bool is_signed = false;
};

struct Source {
  enum Kind : std::uint8_t {
    kUnknown,
    kNumber,
    kRegister,
    kInput,
    kWindow,  // The generic address at which a ptx::Space starts.
    kThread,  // These four have an axis for their index.
    kThreads,
    kBlock,
    kBlocks,
    kLane,
  };

  Kind kind = kUnknown;
  Index index = kNone;
  std::int64_t number = 0;  // It is added.
  Type type = {};
  bool is_negated = false;  // For a predicate.
};

struct Step {
  enum Operation : std::uint8_t {
    kCopy,
    kSum,
    kDifference,
    kProduct,
    kQuotient,
    kRemainder,
    kShiftLeft,
    kShiftRight,
    kAnd,
    kOr,
    kXor,
    kMinimum,
    kMaximum,
    kSelect,
    kIsLess,  // These four give predicates.
    kIsEqual,
    kBoth,
    kDiffer,
    kAccess,  // It has a goal in place of a result, and its second source is its guard.
  };

  Operation operation;
  Index result;
  unsigned bits;  // Of the result. One for a predicate, and zero for a number that keeps all.
  std::array<Source, 3> sources = {};
};

// An array's address, or a value among the kernel's arguments.
struct Input {
  bool operator==(const Input&) const = default;

  Index origin = kNone;  // If it may be an address.
  Index parameter = kNone;
  std::uint64_t offset = 0;
  unsigned size = 0;
};

// That an access is aligned, and inside one of the arrays that it may be meant for.
struct Goal {
  struct Home {
    Index input;
    Source window;
  };

  std::size_t statement;
  std::uint64_t size;
  std::uint64_t alignment;
  std::vector<Home> homes;
};

struct Block {
  struct Exit {
    Index target;
    Source condition = {};
  };

  std::vector<Step> steps;
  std::vector<Exit> exits;
  Index loop = kNone;  // The innermost.
};

struct Loop {
  Index head;
  Index outer = kNone;
  std::vector<Index> registers = {};  // Those that it sets.
};

struct Slice {
  std::vector<Block> blocks;
  std::vector<Loop> loops;
  Index registers = 0;
  std::vector<Input> inputs;
  std::vector<Goal> goals;
  std::int64_t most_threads = ptx::kMostThreads;
};

// Leaves out what no goal and no branch depends on, sorts the blocks so that only a loop leads
// backwards, and finds the loops. No block is left if a loop has two entries, or lies too deep.
void arrange(Slice& slice);

}  // namespace cuguard::proof
