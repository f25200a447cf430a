// Writes registers as sums, to find the addresses that differ by a constant and can share a check.
#pragma once

#include <map>

#include "device_code/twin/plan.hpp"

namespace cuguard::twin {

// Those with equal terms differ by their constants. An index is taken not to wrap around between
// two of them, which would need an array of 2^31 elements.
struct Sum {
  // A register with the statement that set it, a name, or a narrower sum that was widened.
  using Atom = std::tuple<Index, std::size_t, std::string_view>;
  using Terms = std::map<Atom, std::uint64_t>;  // With their factors.

  Terms terms = {};
  std::uint64_t constant = 0;
  bool is_lasting = true;  // It holds in later basic blocks too.
};

// Is given a function's statements in order.
class Sums {
 public:
  Sums(const ptx::Function& function, const ptx::OnlySetters& only_setters)
      : function_(function), only_setters_(only_setters) {}

  // What the operand holds before the next statement.
  [[nodiscard]] Sum of(const ptx::Operand& operand) const;

  void read(std::size_t statement);
  void end_block() { current_.clear(); }

 private:
  std::optional<Sum> result_of(const ptx::Statement& statement);
  Sum widened(const Sum& narrow, std::string_view type);

  const ptx::Function& function_;
  const ptx::OnlySetters& only_setters_;
  std::map<Index, Sum> current_;
  std::map<Index, Sum> lasting_;
  std::map<Sum::Terms, std::size_t> narrow_sums_;
};

}  // namespace cuguard::twin
