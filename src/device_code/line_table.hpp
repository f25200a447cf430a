// The source lines of a cubin that was built with -lineinfo or -G.
#pragma once

#include <vector>

#include "elf/elf_file.hpp"
#include "model/kernel_checks.hpp"

namespace cuguard::device_code {

// Innermost first, with the symbols of inlined functions. The last frame has none: it is that of
// the function which holds the address. Empty if the table does not cover it.
//
// libdw reads these tables too, but takes an inlined call's caller from the wrong function.
std::vector<KernelFrame> lines_at(const ElfView& cubin, std::uint64_t address);

}  // namespace cuguard::device_code
