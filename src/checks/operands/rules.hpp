// The rules for the tensors and workspaces that a library call is given.
#pragma once

#include "checks/call.hpp"

namespace cuguard::checks {

// Reports what is wrong with it and returns false, or adds what it touches to `work`. `shape`
// stands for the operand's own, and has no dimensions for a workspace.
bool check_operand(Call& call, const Operand& operand, const Shape& shape,
                   events::LibraryWork& work);

}  // namespace cuguard::checks
