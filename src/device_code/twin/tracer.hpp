// Follows each register back to the origins that it may derive from.
//
// The order of instructions plays no part: a compiler's PTX gives nearly every value a register of
// its own. A called function is traced, and later copied, once for each set of origins that it is
// given.
#pragma once

#include "device_code/twin/program.hpp"
#include "device_code/twin/value.hpp"

namespace cuguard::twin {

inline constexpr std::size_t kMostCopies = 32;  // Of one function. Further calls share one.
inline constexpr std::size_t kDeepestCalls = 64;
inline constexpr int kMostRounds = 100;  // Over one function.

// What is passed in parameters, by the index of the variable and the offset in it.
using Cells = std::map<std::pair<Index, std::int64_t>, Value>;

struct Instance {
  const Routine* routine;
  Cells given;  // Those with an origin.
  std::vector<Value> registers = {};
  Cells cells = {};
  std::map<std::size_t, const Instance*> callees = {};  // By statement.
  bool is_traced = false;
};

// All of these throw Error.
class Tracer {
 public:
  Tracer(Program& program, std::vector<Origin>& origins) : program_(program), origins_(origins) {}

  const Instance& trace_kernel(const Routine& kernel) { return trace(kernel, {}, 0); }

  // For an address, that of its base.
  Value value_of(const Instance& instance, const ptx::Operand& operand);

  Index origin_of(const Datum& datum);
  [[nodiscard]] const std::vector<Origin>& origins() const { return origins_; }
  [[nodiscard]] const ptx::Variable& variable_of(Index origin) const { return *variables_[origin]; }

 private:
  const Instance& trace(const Routine& routine, Cells given, std::size_t depth);
  bool trace_statement(Instance& instance, std::size_t index, std::size_t depth);
  bool trace_call(Instance& instance, std::size_t index, std::size_t depth);
  bool trace_parameter(Instance& instance, const ptx::Statement& statement);
  Value result_of(const Instance& instance, const ptx::Statement& statement);
  Value converted(Value address, ptx::Space space);
  Value load_argument(const Instance& instance, Index variable, std::int64_t offset, unsigned bits);
  [[nodiscard]] bool outlives_call(const Value& value) const;
  Index add_origin(const ptx::Variable& variable, Origin origin);

  Program& program_;
  std::vector<Origin>& origins_;
  std::vector<const ptx::Variable*> variables_;  // By origin.
  std::map<std::tuple<const ptx::Variable*, Origin::Kind, std::uint64_t>, Index> known_origins_;
  std::map<const Routine*, std::deque<Instance>> instances_;
};

// Whether an address in that space can derive from the origin.
bool can_be_in(ptx::Space space, const Origin& origin);

}  // namespace cuguard::twin
