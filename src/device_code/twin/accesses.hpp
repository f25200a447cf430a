// The memory that each instruction reads and writes.
#pragma once

#include "device_code/twin/plan.hpp"

namespace cuguard::twin {

struct Access {
  const ptx::Operand* address;
  ptx::Space space;  // Constants count as global, which is how a twin reads them.
  AccessKind kind;
  std::uint64_t size;
  std::uint64_t alignment;
  bool is_float = false;
  bool reads_contents = false;

  // It is at `address` + `step` * `scale` + `shift`.
  const ptx::Operand* step = nullptr;
  std::uint64_t scale = 0;
  std::int64_t shift = 0;

  // Besides by the instruction's guard, it is left out where:
  const ptx::Operand* length = nullptr;   // this is zero,
  const ptx::Operand* ignored = nullptr;  // this predicate holds,
  unsigned lanes = 0;                     // or the lane is this or higher, if this is not zero.
};

using Accesses = std::vector<Access>;

// None for one that is not known, or whose memory cannot be checked.
Accesses accesses_of(const ptx::Function& function, const ptx::Statement& statement);

// Whether it is atomic or volatile, and so is meant to be seen while its kernel runs.
bool is_flag(const ptx::Statement& statement);

// A load that ptxas may move, repeat or leave out.
bool is_plain_load(const ptx::Statement& statement);

}  // namespace cuguard::twin
