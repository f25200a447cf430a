// Splits an instruction's modifiers into those that choose its row and those that make its Mode.
#pragma once

#include "sim/emulate/table.hpp"

namespace cuguard::emulate {

// With its handler, its flow and its Mode. `opcode` stands in for the statement's own.
// Nothing if the form is not modelled.
std::optional<Instruction> instruction_for(const ptx::Statement& statement,
                                           std::string_view opcode);

}  // namespace cuguard::emulate
