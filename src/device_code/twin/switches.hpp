// The tests of a kernel's own arguments that decide which of its code runs, as in `if (mode == 2)`.
#pragma once

#include <map>

#include "device_code/ptx/syntax.hpp"

namespace cuguard::twin {

// It compares some bytes of a parameter with a constant.
struct Switch {
  bool operator==(const Switch&) const = default;

  // `bytes` are all the parameter's.
  [[nodiscard]] bool holds_for(std::string_view bytes) const;

  ptx::Index parameter = 0;
  std::uint64_t offset = 0;
  unsigned bits = 0;
  std::uint64_t mask = UINT64_MAX;
  enum { kEqual, kBelow, kBelowSigned } test = kEqual;
  std::int64_t constant = 0;
};

class Switches {
 public:
  static constexpr std::size_t kMost = 32;  // Further ones are taken to go both ways.

  // The kernel must outlive it.
  explicit Switches(const ptx::Function& kernel);

  // By statement: whether it can run if all that is known is that one switch holds, or does not.
  [[nodiscard]] std::vector<bool> reachable_if(std::size_t index, bool holds) const;

  std::vector<Switch> all;

 private:
  struct Predicate {
    std::size_t index;
    bool is_negated;
  };

  [[nodiscard]] const ptx::Statement* setter_of(const ptx::Operand& operand) const;
  [[nodiscard]] std::optional<Switch> argument_in(const ptx::Operand& operand, int depth = 0) const;
  void add(const ptx::Statement& comparison);

  const ptx::Function& kernel_;
  ptx::OnlySetters setters_;
  ptx::Targets targets_;
  std::map<ptx::Index, Predicate> predicates_;  // By register.
};

}  // namespace cuguard::twin
