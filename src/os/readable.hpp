// Asks the kernel about this process's memory.
#pragma once

#include <cstdint>

namespace cuguard {

// Whether the CPU could read there without a fault.
bool is_readable(std::uint64_t address);

bool is_on_own_stack(std::uint64_t address);

}  // namespace cuguard
