// Turns one function's statements into instructions, all of whose operands are slots.

#include "sim/emulate/linker.hpp"
#include "sim/emulate/literals.hpp"
#include "sim/emulate/modifiers.hpp"
#include "sim/emulate/order.hpp"
#include "sim/emulate/spaces.hpp"
#include "text/bytes.hpp"
#include "text/error.hpp"

namespace cuguard::emulate {
namespace {

using ptx::Operand;
using ptx::Statement;

constexpr std::uint64_t kLargestVariable = std::uint64_t{1} << 31;

std::string spelling_of(const Statement& statement) {
  std::string text(statement.opcode);
  for (const std::string_view modifier : statement.modifiers) text += modifier;
  return text;
}

class Decoder {
 public:
  Decoder(const ptx::Function& function, const ptx::Unit& unit, Linker& linker, Routine& routine)
      : function_(function), unit_(unit), linker_(linker), routine_(routine) {}

  void decode() {
    lay_out_variables();
    for (std::size_t i = 0; i < function_.body.size(); ++i) {
      const Statement& statement = function_.body[i];
      if (statement.kind == Statement::kLabel) labels_[statement.index].statement = i;
    }
    for (const Statement& statement : function_.body) {
      if (statement.kind == Statement::kLabel) labels_[statement.index].instruction = code_.size();
      if (statement.kind != Statement::kInstruction) continue;
      statement_ = &statement;
      next_temporary_ = kFirstFreeSlot + function_.registers.size();
      decode_statement();
      code_.back().is_counted = true;
    }
    emit(function_.is_kernel ? "exit" : "ret", {});
    for (Instruction& instruction : code_) {
      if (instruction.flow != Flow::branch) continue;
      instruction.number = static_cast<std::int64_t>(labels_.at(instruction.number).instruction);
    }
    routine_.code = in_order_of_flow(code_);
  }

 private:
  struct Label {
    std::size_t instruction = 0;
    std::size_t statement = 0;
  };
  struct Address {
    Slot base = kZero;
    std::int64_t offset = 0;
    Space space = Space::generic;  // If it is that of a variable.
  };

  [[noreturn]] void refuse() const { throw Error("{}", spelling_of(*statement_)); }

  [[nodiscard]] bool is_launch_parameter(ptx::Index index) const {
    return function_.is_kernel && index < function_.parameters;
  }

  // All parameters but a kernel's own are in the frame, with the local variables.
  void lay_out_variables() {
    routine_.registers = kFirstFreeSlot + function_.registers.size();
    std::uint64_t launch_bytes = 0;
    for (const ptx::Variable& variable : function_.variables) {
      const ptx::Index index = places_.size();
      Place& place = places_.emplace_back();
      if (variable.in_register != ptx::kNone) {
        place.slot = kFirstFreeSlot + variable.in_register;
      } else if (variable.space == Space::local || variable.space == Space::parameter) {
        if (std::max(variable.size, variable.alignment) > kLargestVariable) {
          throw Error("so large a variable");
        }
        std::uint64_t& used = is_launch_parameter(index) ? launch_bytes : routine_.frame_size;
        place = {kNoSlot, round_up(used, variable.alignment), variable.size};
        used = place.offset + place.size;
      }
      if (index < function_.results) {
        routine_.results.push_back(place);
      } else if (index < function_.results + function_.parameters) {
        routine_.parameters.push_back(place);
      }
    }
  }

  Slot temporary() {
    routine_.registers = std::max(routine_.registers, next_temporary_ + 1);
    return next_temporary_++;
  }

  // An instruction that the statement needs beside its own.
  Instruction& emit(std::string_view form, std::initializer_list<Slot> operands) {
    const Row* row = table().find(form);
    if (row == nullptr) throw Error("{}", form);
    Instruction& instruction = code_.emplace_back(Instruction{row->plain, row->flow});
    instruction.polls = row->polls;
    std::ranges::copy(operands, instruction.operands.begin());
    return instruction;
  }

  Slot compute(std::string_view form, Slot a = kZero, Slot b = kZero, Slot c = kZero) {
    return emit(form, {temporary(), a, b, c}).operands[0];
  }

  Address address_of(const Operand& operand, std::int64_t offset) {
    if (operand.kind == Operand::kAddress) {
      if (operand.parts.size() != 1) refuse();
      return address_of(operand.parts[0], operand.number);
    }
    Linker::Symbol symbol{};
    if (operand.kind == Operand::kSymbol) {
      symbol = linker_.symbol(operand.text, unit_, offset);
    } else if (operand.kind != Operand::kVariable) {
      return {source(operand), offset};
    } else if (const ptx::Variable& variable = function_.variables[operand.index];
               variable.space != Space::local && variable.space != Space::parameter) {
      symbol = linker_.own_symbol(variable, unit_, offset);
    } else {
      offset += static_cast<std::int64_t>(places_[operand.index].offset);
      if (is_launch_parameter(operand.index)) return {kZero, offset, Space::parameter};
      return {kFrameBegin, offset, Space::local};
    }
    return {symbol.address, 0, symbol.space};
  }

  Slot sum_of(const Address& address) {
    if (address.offset == 0) return address.base;
    const Slot offset = linker_.constant(address.offset);
    return address.base == kZero ? offset : compute("add.u64", address.base, offset);
  }

  Slot register_of(const Operand& operand) const {
    const unsigned bits = function_.registers[operand.index].bits;
    if (bits == 0 || bits > 64 || !operand.text.empty()) refuse();
    return kFirstFreeSlot + operand.index;
  }

  Slot source(const Operand& operand, unsigned bits = 64) {
    switch (operand.kind) {
      case Operand::kRegister:
        if (operand.sign == '-') refuse();
        if (operand.sign == '!') return compute("not.pred", register_of(operand));
        return sum_of({register_of(operand), operand.number});
      case Operand::kInteger:
        return linker_.constant(operand.number);
      case Operand::kVariable:
      case Operand::kSymbol:
        return sum_of(address_of(operand, operand.number));
      case Operand::kText:
        if (operand.text == "_") return kZero;
        if (operand.text.starts_with('%') || operand.text == "WARP_SZ") {
          return compute(operand.text);
        }
        return linker_.constant(real_literal(operand.text, bits));
      default:
        refuse();
    }
  }

  Slot destination(const Operand& operand) const {
    if (operand.kind == Operand::kRegister) return register_of(operand);
    if (operand.text != "_") refuse();
    return kSink;
  }

  void append(Instruction& instruction, Slot slot) const {
    if (instruction.operand_count == instruction.operands.size()) refuse();
    instruction.operands[instruction.operand_count++] = slot;
  }

  void append_result(Instruction& instruction, const Operand& operand) const {
    if (operand.kind == Operand::kVector) {
      for (const Operand& part : operand.parts) append(instruction, destination(part));
    } else if (operand.kind == Operand::kPair) {
      append(instruction, destination(operand.parts[0]));
      instruction.second_result = destination(operand.parts[1]);
    } else {
      append(instruction, destination(operand));
    }
  }

  void append_source(Instruction& instruction, const Operand& operand) {
    if (operand.kind == Operand::kVector) {
      for (const Operand& part : operand.parts) append_source(instruction, part);
    } else if (operand.kind != Operand::kAddress) {
      append(instruction, source(operand, instruction.mode.last_type.bits));
    } else if (statement_->is("cp") || statement_->is("mbarrier")) {
      append(instruction, generic_address(operand, instruction.operand_count));
    } else {
      const Address address = address_of(operand, 0);
      append(instruction, address.base);
      instruction.number = address.offset;
      Space& space = instruction.mode.space;
      if (space == Space::parameter && !function_.is_kernel) space = Space::local;
      if (address.space != Space::generic) space = address.space;
    }
  }

  // A copy names the space of its destination and then that of its source. Barriers are shared.
  Slot generic_address(const Operand& operand, unsigned position) {
    std::vector<Space> spaces;
    for (const std::string_view modifier : statement_->modifiers) {
      if (const auto space = ptx::space_named(modifier)) spaces.push_back(*space);
    }
    const Address address = address_of(operand, 0);
    const Slot generic = compute("cvta.u64", sum_of(address));
    code_.back().mode.space =
        spaces.empty() ? address.space : spaces[position < spaces.size() ? position : 0];
    return generic;
  }

  // Several statements are another's row, with the operands that they lack.
  [[nodiscard]] std::string_view opcode() const {
    const auto& operands = statement_->operands;
    if (statement_->is("mov") && operands.size() == 2) {
      if (operands[0].kind == Operand::kVector) return "unpack";
      if (operands[1].kind == Operand::kVector) return "pack";
    }
    if (statement_->is("ret") && function_.is_kernel) return "exit";
    return statement_->is("red") ? "atom" : statement_->opcode;
  }

  void decode_statement() {
    const Statement& statement = *statement_;
    if (statement.is("brx")) return decode_switch();
    std::optional<Instruction> instruction = instruction_for(statement, opcode());
    if (!instruction || (statement.has(".cluster") && statement.is("barrier"))) refuse();
    if (instruction->flow == Flow::branch) {
      instruction->number = label_in(statement, 0);
    } else if (instruction->flow == Flow::call) {
      decode_call(*instruction);
    } else if (instruction->flow == Flow::barrier || instruction->flow == Flow::arrival) {
      decode_barrier(*instruction);
    } else {
      decode_operands(*instruction);
    }
    if (statement.guard) {
      instruction->guard = register_of(*statement.guard);
      instruction->is_guard_negated = statement.guard->sign == '!';
    }
    code_.push_back(*instruction);
  }

  void decode_operands(Instruction& instruction) {
    const Statement& statement = *statement_;
    const auto& operands = statement.operands;
    if (statement.is("red") && operands.size() > 1) {
      const std::size_t results = std::max<std::size_t>(operands[1].parts.size(), 1);
      while (instruction.operand_count < results) append(instruction, kSink);
    }
    const bool has_result = statement.result() != nullptr && !statement.is("cp") &&
                            !statement.is("pmevent") && !statement.is("setmaxnreg");
    // What follows a copy's own operands is a hint for the cache.
    const std::size_t count =
        operands.size() - (statement.has(".L2::cache_hint") && !operands.empty() ? 1 : 0);
    for (std::size_t i = 0; i < count; ++i) {
      if (i == 0 && has_result) {
        append_result(instruction, operands[0]);
      } else if (statement.is("cp") && i == 3 && is_predicate(operands[i])) {
        append(instruction,
               compute("selp.b32", kZero, instruction.operands[2], source(operands[i])));
      } else {
        append_source(instruction, operands[i]);
      }
    }
    if (statement.is("cvta") && !function_.is_kernel &&
        instruction.mode.space == Space::parameter) {
      instruction.mode.space = Space::local;
    }
  }

  [[nodiscard]] bool is_predicate(const Operand& operand) const {
    return operand.kind == Operand::kRegister && function_.registers[operand.index].bits == 1;
  }

  // Gives each the same operands: the result, the barrier, the number of threads and the vote.
  void decode_barrier(Instruction& instruction) {
    const auto& operands = statement_->operands;
    const std::size_t extra = statement_->has(".red") ? 1 : 0;
    if (operands.size() < 1 + 2 * extra) refuse();
    append(instruction, extra != 0 ? destination(operands[0]) : kSink);
    append(instruction, source(operands[extra]));
    append(instruction, operands.size() > 1 + 2 * extra ? source(operands[extra + 1]) : kZero);
    if (extra != 0) append(instruction, source(operands.back()));
  }

  [[nodiscard]] ptx::Index label_in(const Statement& statement, std::size_t position) const {
    if (position >= statement.operands.size() ||
        statement.operands[position].kind != Operand::kLabel) {
      refuse();
    }
    return statement.operands[position].index;
  }

  // One comparison and one branch for each target.
  void decode_switch() {
    const std::size_t list = labels_.at(label_in(*statement_, 1)).statement + 1;
    if (list == function_.body.size() || function_.body[list].operands.empty()) refuse();
    const Slot index = source(statement_->operands[0]);
    const Slot guard = statement_->guard ? source(*statement_->guard) : linker_.constant(1);
    const Slot is_taken = temporary();
    for (std::size_t i = 0; i < function_.body[list].operands.size(); ++i) {
      Mode& mode = emit("setp.u32", {is_taken, index, linker_.constant(i), guard}).mode;
      mode.relations = kEqual;
      mode.truth_table = 0b1000;
      Instruction& branch = emit("bra", {});
      branch.guard = is_taken;
      branch.number = label_in(function_.body[list], i);
    }
  }

  std::vector<Place> places_of(const Operand& list) {
    std::vector<Place> places;
    for (const Operand& operand : list.parts) {
      if (operand.kind == Operand::kVariable) {
        if (is_launch_parameter(operand.index) ||
            function_.variables[operand.index].space != Space::parameter) {
          refuse();
        }
        places.push_back(places_[operand.index]);
      } else {
        const Slot slot = source(operand, operand.text.starts_with("0f") ? 32 : 64);
        places.push_back({slot >= kConstant ? compute("mov.b64", slot) : slot});
      }
    }
    return places;
  }

  void decode_call(Instruction& instruction) {
    auto operand = statement_->operands.begin();
    const auto end = statement_->operands.end();
    const auto at_list = [&] { return operand != end && operand->kind == Operand::kList; };
    Call call;
    call.caller = &routine_;
    if (at_list()) call.results = places_of(*operand++);
    if (operand == end) refuse();
    const Operand& callee = *operand++;
    if (at_list()) call.parameters = places_of(*operand);
    const bool is_direct = callee.kind == Operand::kSymbol;
    if (!is_direct) append(instruction, source(callee));
    instruction.number = linker_.add_call(std::move(call), is_direct ? callee.text : "", unit_);
  }

  const ptx::Function& function_;
  const ptx::Unit& unit_;
  Linker& linker_;
  Routine& routine_;
  std::vector<Place> places_;  // By variable.
  std::map<std::int64_t, Label> labels_;
  std::vector<Instruction> code_;
  const Statement* statement_ = nullptr;
  Slot next_temporary_ = 0;
};

}  // namespace

void decode_function(const ptx::Function& function, const ptx::Unit& unit, Linker& linker,
                     Routine& routine) {
  Decoder(function, unit, linker, routine).decode();
}

}  // namespace cuguard::emulate
