// Writes the code of a guard's tests.
#pragma once

#include "device_code/twin/printer.hpp"

namespace cuguard::twin {

// If so, the host tests the origins' alignment, once for all threads.
bool is_aligned_like_origins(const Test& test, const Plan& plan);

// Returns the predicate that one of the tests fails, or that `earlier` holds unless that is empty.
std::string print_conditions(Printer& printer, std::span<const Test> tests, std::size_t position,
                             std::string earlier);

// Prints the tests, and a branch that is taken if one fails. Returns the code that the branch
// leads to, which makes the records and comes back: it belongs behind the function's own.
std::string print_tests(Printer& printer, std::span<const Test> tests, std::size_t position);

}  // namespace cuguard::twin
