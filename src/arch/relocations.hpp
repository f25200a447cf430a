// The relocations by which the loader gives a module a symbol's address.
#pragma once

#include <elf.h>

namespace cuguard::arch {

inline constexpr unsigned kCallRelocation = R_X86_64_JUMP_SLOT;  // It may not be bound yet.
inline constexpr unsigned kCopyRelocation = R_X86_64_COPY;       // Gives a variable's value.

constexpr bool is_address_relocation(unsigned type) {
  return type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

}  // namespace cuguard::arch
