// The PTX that a cubin was built from, which it keeps if it has line information. Triton loads
// nothing else.
#pragma once

#include <string>
#include <vector>

namespace cuguard::device_code {

bool keeps_ptx(std::string_view cubin);

// The cubin's copy has lost its source lines, and this puts them back.
std::vector<std::string> ptx_in_cubin(std::string_view cubin);

}  // namespace cuguard::device_code
