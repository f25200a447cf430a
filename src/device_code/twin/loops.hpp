// Finds the loops that can be tested once, before they start.
//
// Such a loop is one basic block, counts to a bound, and moves each address by the same step at
// every turn. If its first and last turns pass, it runs as it was written, and ptxas can unroll it.
// Otherwise a copy with the guards runs, which makes the records.
#pragma once

#include "device_code/twin/printer.hpp"

namespace cuguard::twin {

struct Loop {
  std::size_t first;   // The statement behind its label,
  std::size_t branch;  // and the one that goes back.
  std::vector<Test> tests;
  std::vector<Index> steppers;  // The registers that grow by the same at every turn.

  // It goes on while the counter is before the bound, or with `is_inclusive`, at it.
  Reading counter;
  Reading bound;
  std::int64_t step;
  bool is_inclusive;
};

// By their first statements.
std::map<std::size_t, Loop> find_loops(const Routine& routine, const Guards& guards);

// Returns the predicate that some turn may fail a test.
std::string print_forecast(Printer& printer, const Loop& loop);

}  // namespace cuguard::twin
