// Asks the kernel about this process's memory.
#pragma once

#include <cstdint>

namespace cuguard {

// Whether the CPU could read there without a fault.
bool is_readable(std::uint64_t address);

// Sets the word to zero, unless that would give the CPU a fault, as in a file on a full disk.
bool try_to_clear(std::uint64_t* word);

bool is_on_own_stack(std::uint64_t address);

}  // namespace cuguard
