// The rules for the tensors and workspaces that a library call is given.
#pragma once

#include "checks/call.hpp"

namespace cuguard::checks {

// Reports what is wrong with it, if anything. Returns false then. `shape` stands for the operand's
// own, and has no dimensions for a workspace.
bool check_operand(Call& call, const Operand& operand, const Shape& shape);

}  // namespace cuguard::checks
