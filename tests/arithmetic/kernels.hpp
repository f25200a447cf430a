// For each form, a kernel that applies it to seeded operands.
#pragma once

#include <string>

#include "forms.hpp"
#include "sim/emulate/numbers.hpp"

namespace cuguard::arithmetic {

inline constexpr unsigned kThreads = 4096;
inline constexpr unsigned kBlockSize = 256;

using Operands = std::array<std::uint64_t, 4>;
// The result, and a second predicate, a carry or what an atomic leaves in memory.
using Results = std::array<std::uint64_t, 2>;

// For a letter of a Family's shape.
emulate::Type type_for(char letter, const std::string& form);

// The kernel for the form at index i is called "ki". It takes the operands and then the results.
std::string module_for(const Family& family);
std::vector<Operands> operands_for(const Family& family, const std::string& form);

}  // namespace cuguard::arithmetic
