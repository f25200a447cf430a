// Puts a function's code in the order in which the threads of a warp best stay together: each
// piece after all that lead to it, and what follows a loop after the whole of that loop.
#pragma once

#include "sim/emulate/program.hpp"

namespace cuguard::emulate {

// The code must not run off its end. A branch comes with the index of its target, and leaves with
// the distance to it. What cannot be reached is dropped.
std::vector<Instruction> in_order_of_flow(const std::vector<Instruction>& code);

}  // namespace cuguard::emulate
