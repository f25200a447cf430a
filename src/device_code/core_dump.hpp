// Reads the file that the driver writes at a GPU fault. NVIDIA's cudacoredump.h describes it.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/kernel_checks.hpp"

namespace cuguard::device_code {

struct DumpedFault {
  bool is_assertion = false;
  std::string kernel;               // Its symbol.
  std::vector<KernelFrame> frames;  // Innermost first, with symbols.
  // A fault may be noticed only after its warp, or even its grid, has ended.
  std::optional<Geometry> geometry;
  std::optional<Triple> block;
  std::uint32_t warp = 0;  // Of the block.
};

// Nothing if it is no dump, or shows no fault.
std::optional<DumpedFault> fault_in_dump(std::string_view bytes);

}  // namespace cuguard::device_code
