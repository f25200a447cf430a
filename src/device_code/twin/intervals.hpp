// Finds the least and the most that an address can be from its array, in any launch. An access that
// cannot leave its array needs no check.
#pragma once

#include <array>
#include <map>

#include "device_code/twin/plan.hpp"

namespace cuguard::twin {

// A register holds the low bits of one of these numbers.
struct Interval {
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  bool is_offset = false;  // The numbers are added to a variable's address.
};

// Is given a function's statements in order.
class Intervals {
 public:
  Intervals(const ptx::Function& function, const ptx::OnlySetters& only_setters);

  // In the threads that execute that statement, which must be the next to be read.
  [[nodiscard]] std::optional<Interval> offsets_of(const ptx::Operand& base,
                                                   std::size_t statement) const;

  void read(std::size_t index);

 private:
  using Threads = std::array<Interval, 3>;  // Their %tid.
  class Evaluation;

  // A register that is set in one place, and not by itself, holds a result of that statement.
  [[nodiscard]] std::optional<std::size_t> setter_of(const ptx::Operand& operand,
                                                     std::size_t reader) const;
  // What it is a copy of, if that is as small as a %tid.
  [[nodiscard]] const ptx::Operand& original_of(const ptx::Operand& copy, std::size_t reader) const;
  [[nodiscard]] Threads threads_for(std::size_t statement, bool guard_holds) const;
  void lead_to(Index label, const Threads& threads);

  const ptx::Function& function_;
  const ptx::OnlySetters& only_setters_;
  Threads threads_;                    // Those that can get to the next statement,
  std::map<Index, Threads> arrivals_;  // and to a label.
};

}  // namespace cuguard::twin
