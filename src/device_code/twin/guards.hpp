// Decides which checks a function gets, and where.
//
// A branch keeps ptxas from issuing the loads behind it early. So the checks of a basic block are
// gathered in few guards, each with one branch, as near to its start as their addresses allow; and
// what computes those addresses moves up with them.
#pragma once

#include "device_code/twin/needs.hpp"

namespace cuguard::twin {

// An operand, as one statement sees it.
struct Reading {
  const ptx::Operand* operand = nullptr;
  std::size_t statement = 0;
};

// An address that is an origin's word, a constant and a 32-bit index times a scale. The index is
// tested in its place, with half the instructions and registers.
struct Subscript {
  Reading index;
  std::int64_t scale;
  std::int64_t shift;
  bool is_signed;
};

// The code of one Check.
struct Test {
  Access access;  // Its first member's: they differ only in offset, size and kind.
  std::size_t statement;
  Reading base;
  std::int64_t first;  // From the base to the lowest byte,
  std::int64_t end;    // and to behind the highest.
  // Of the strictest member, which is at `aligned` from the base.
  std::uint64_t alignment;
  std::int64_t aligned;
  Value value;  // Of the base. With no origin, the address is looked up among the live blocks.
  std::optional<Subscript> subscript = {};  // With one, the base is what it is added to.
  const ptx::Operand* guard = nullptr;      // Of its statements.
  bool is_of_contents = false;
  Index check = kNone;
  Index site = kNone;  // The first.

  [[nodiscard]] std::uint64_t span() const { return end - first; }
};

// Before a statement, and among the guards there.
struct Slot {
  auto operator<=>(const Slot&) const = default;

  std::size_t position = 0;
  unsigned level = 0;
};

struct Guards {
  struct Guard {
    std::vector<std::size_t> moved;  // The statements that run here, in order.
    std::vector<Test> tests;
  };

  // The statement of the same basic block that last set the register before that one, if any.
  [[nodiscard]] std::optional<std::size_t> setter_of(Index reg, std::size_t statement) const;

  std::map<Slot, Guard> by_slot;
  std::vector<bool> can_move;             // By statement: it does nothing but set its results.
  std::vector<bool> is_moved;             // By statement.
  std::vector<std::size_t> block_starts;  // By statement.
  std::vector<std::vector<std::size_t>> setters;  // By register.
};

// Adds the checks and sites to the plan. The members' places are statements, for the caller to
// replace.
Guards place_guards(const Instance& instance, Tracer& tracer, const Needs& needs, Plan& plan);

}  // namespace cuguard::twin
