// The source lines of a cubin that was built with -lineinfo or -G.
#pragma once

#include <vector>

#include "elf/elf_file.hpp"
#include "model/kernel_checks.hpp"

namespace cuguard::device_code {

// The lines of one function.
struct LineSequence {
  struct Row {
    std::uint64_t address = 0;
    KernelFrame frame;       // With a symbol only if it has a caller.
    std::size_t caller = 0;  // The row into which it is inlined, from 1.
  };

  // Innermost first. Empty for an address of another function.
  [[nodiscard]] std::vector<KernelFrame> frames_at(std::uint64_t address) const;

  std::vector<Row> rows;
  std::uint64_t end = 0;
};

// Until a cubin is loaded, each function starts at zero.
//
// libdw reads these tables too, but takes an inlined call's caller from the wrong function.
std::vector<LineSequence> line_table(const ElfView& cubin,
                                     std::string_view section = ".debug_line");

// For a cubin that is loaded.
std::vector<KernelFrame> lines_at(const ElfView& cubin, std::uint64_t address);

}  // namespace cuguard::device_code
