#include "arch/decoder.hpp"

#include <capstone/capstone.h>

namespace cuguard::arch {

Decoder::Decoder() {
  cs_open(CS_ARCH_X86, CS_MODE_64, &handle_);
  cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
  decoded_ = cs_malloc(handle_);
}

Decoder::~Decoder() {
  cs_free(decoded_, 1);
  cs_close(&handle_);
}

std::optional<Instruction> Decoder::decode(std::span<const std::uint8_t> code) {
  const std::uint8_t* after = code.data();
  std::size_t size = code.size();
  auto address = reinterpret_cast<std::uint64_t>(after);
  if (!cs_disasm_iter(handle_, &after, &size, &address, decoded_)) return std::nullopt;

  const cs_x86& details = decoded_->detail->x86;
  Instruction instruction{.length = decoded_->size};
  if (cs_insn_group(handle_, decoded_, CS_GRP_BRANCH_RELATIVE)) {
    instruction.kind = decoded_->id == X86_INS_JMP ? Instruction::kJump : Instruction::kBranch;
    instruction.target = reinterpret_cast<const std::uint8_t*>(details.operands[0].imm);
  }
  instruction.leaves =
      decoded_->id == X86_INS_RET || (decoded_->id == X86_INS_JMP && instruction.target == nullptr);
  if (decoded_->id == X86_INS_CALL) instruction.kind = Instruction::kCall;
  for (const cs_x86_op& operand : std::span(details.operands, details.op_count)) {
    if (operand.type != X86_OP_MEM || operand.mem.base != X86_REG_RIP) continue;
    instruction.target = after + operand.mem.disp;
    instruction.distance_at = details.encoding.disp_offset;
  }
  return instruction;
}

}  // namespace cuguard::arch
