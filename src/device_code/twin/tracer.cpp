#include "device_code/twin/tracer.hpp"

#include <array>
#include <utility>

namespace cuguard::twin {
namespace {

using ptx::Operand;
using ptx::Space;
using ptx::Statement;

bool widen(Value& known, const Value& value) {
  const Value wider = either(known, value);
  return std::exchange(known, wider) != wider;
}

bool widen(Instance& instance, const Operand& result, const Value& value) {
  bool has_changed = false;
  result.for_each_register(
      [&](Index index) { has_changed = widen(instance.registers[index], value) || has_changed; });
  return has_changed;
}

// These make a number out of numbers.
bool is_arithmetic(std::string_view opcode) {
  constexpr auto kOpcodes = std::to_array<std::string_view>(
      {"shr", "div", "rem", "neg", "not", "abs", "bfe", "bfi", "popc", "clz", "brev", "bfind",
       "mul", "mul24", "shl", "setp", "set"});
  return std::ranges::find(kOpcodes, opcode) != kOpcodes.end();
}

}  // namespace

bool can_be_in(Space space, const Origin& origin) {
  switch (origin.kind) {
    case Origin::kParameter:
    case Origin::kVariable:
      return space == Space::generic || space == Space::global || space == Space::constant;
    case Origin::kSharedArray:
    case Origin::kDynamicShared:
      return space == Space::generic || space == Space::shared;
    case Origin::kFrame:
      return space == Space::generic || space == Space::local;
    case Origin::kArguments:
      break;
  }
  return space == Space::generic || space == Space::parameter;
}

Index Tracer::add_origin(const ptx::Variable& variable, Origin origin) {
  const auto [known, is_new] =
      known_origins_.try_emplace({&variable, origin.kind, origin.offset}, origins_.size());
  if (is_new) {
    origin.symbol = variable.name;
    origin.size = variable.size;
    origin.alignment = variable.alignment;
    origins_.push_back(std::move(origin));
    variables_.push_back(&variable);
  }
  return known->second;
}

Index Tracer::origin_of(const Datum& datum) {
  if (datum.space != Space::shared) return add_origin(datum, {Origin::kVariable});
  return add_origin(datum, {datum.size != 0 ? Origin::kSharedArray : Origin::kDynamicShared});
}

Value Tracer::value_of(const Instance& instance, const Operand& operand) {
  if (operand.kind == Operand::kAddress) return value_of(instance, operand.parts[0]);
  if (operand.kind == Operand::kInteger) return Value::constant(operand.number);
  if (operand.kind == Operand::kText) {
    return operand.text.starts_with("%envreg") ? Value::opaque() : Value::number();
  }
  Value base = Value::opaque();
  if (operand.kind == Operand::kRegister) {
    if (operand.sign == 0 && operand.text.empty()) base = instance.registers[operand.index];
  } else if (const Datum* datum = program_.datum(*instance.routine, operand)) {
    const bool has_bounds =
        datum->space == Space::shared || (datum->is_borrowed && datum->size != 0);
    if (has_bounds) base = Value::at(origin_of(*datum), true);
  } else if (operand.kind == Operand::kVariable) {
    const ptx::Variable& variable = instance.routine->variables[operand.index];
    const auto kind = variable.space == Space::local ? Origin::kFrame : Origin::kArguments;
    base = Value::at(add_origin(variable, {.kind = kind, .parameter = operand.index}), true);
  }
  return operand.number != 0 && base.is_set ? sum(base, Value::constant(operand.number)) : base;
}

Value Tracer::converted(Value address, Space space) {
  auto& origins = address.origins;
  origins.erase(std::remove_if(origins.begin(), origins.end(),
                               [&](Index origin) { return !can_be_in(space, origins_[origin]); }),
                origins.end());
  // Null is left as it is, for a pointer that is only sometimes set.
  if (origins.empty()) return address.as_constant() == 0 ? address : Value::opaque();
  address.is_pointer = true;
  return address;
}

Value Tracer::result_of(const Instance& instance, const Statement& statement) {
  const std::string_view opcode = statement.opcode;
  // What a load gives does not depend on its address.
  const auto is_address = [](const Operand& each) { return each.kind == Operand::kAddress; };
  if (std::ranges::any_of(statement.operands, is_address)) return Value::opaque();

  std::array<Value, 3> in{Value::opaque(), Value::opaque(), Value::opaque()};
  for (std::size_t i = 1; i < statement.operands.size() && i <= in.size(); ++i) {
    in[i - 1] = value_of(instance, statement.operands[i]);
  }
  const auto& [a, b, c] = in;
  if (opcode == "selp" || opcode == "slct") return either(a, b);
  if (!a.is_set || !b.is_set || !c.is_set) return {};
  if (statement.result()->kind != Operand::kRegister) return Value::opaque();

  if (opcode == "mov") return a;
  if (opcode == "cvta") return converted(a, statement.space());
  if (opcode == "cvt") {
    // Only shared and local addresses survive in 32 bits, and those are never signed.
    const bool is_unsigned = std::ranges::all_of(statement.modifiers, [](std::string_view type) {
      return type == ".u32" || type == ".u64";
    });
    const bool is_plain = statement.has(".s64") && statement.has(".s32") && !statement.has(".sat");
    if (is_unsigned && (a.is_pointer || a.is_opaque)) return a;
    return Value::number(is_unsigned || is_plain ? a.own_zeros() : 0);
  }
  if (opcode == "add") return sum(a, b);
  if (opcode == "sub") return difference(a, b);
  if (opcode == "and") return masked(a, b);
  if (opcode == "or" || opcode == "xor") return mixed(a, b);
  if (opcode == "min" || opcode == "max") return either(a, b);
  if (opcode == "mul" && !statement.has(".hi")) return product(a, b);
  if (opcode == "mad" && !statement.has(".hi")) return sum(product(a, b), c);
  if (opcode == "shl") {
    const std::int64_t bits = b.as_constant().value_or(-1);
    constexpr std::int64_t kMostBits = 30;
    return product(a,
                   bits >= 0 && bits <= kMostBits ? Value::constant(1 << bits) : Value::number());
  }
  if (!is_arithmetic(opcode) || (a.is_pointer && opcode != "setp")) return Value::opaque();
  Value value = Value::number();
  value.is_distance = a.is_distance;
  return value;
}

Value Tracer::load_argument(const Instance& instance, Index variable, std::int64_t offset,
                            unsigned bits) {
  const Routine& routine = *instance.routine;
  if (routine.is_kernel && variable < routine.parameters) {
    const ptx::Variable& parameter = routine.variables[variable];
    const auto at = static_cast<std::uint64_t>(offset);
    if (bits != 64) return Value::number();
    if (at >= parameter.size || parameter.size - at < 8) return Value::opaque();
    return Value::at(
        add_origin(parameter, {.kind = Origin::kParameter, .parameter = variable, .offset = at}),
        false);
  }
  const auto cell = instance.cells.find({variable, offset});
  if (cell != instance.cells.end()) return cell->second;
  return Value::opaque();
}

// For a load or store whose address is that of a parameter. Returns whether anything has changed.
bool Tracer::trace_parameter(Instance& instance, const Statement& statement) {
  const bool is_load = statement.is("ld");
  const Operand& address = statement.operands[is_load ? 1 : 0];
  const Value place = value_of(instance, address);
  const bool is_known =
      place.exact && place.has_origin() && origins_[place.origins[0]].kind == Origin::kArguments;
  if (!is_known) return is_load && widen(instance, statement.operands[0], Value::opaque());

  const Index variable = origins_[place.origins[0]].parameter;
  const unsigned bits = ptx::bits_of(statement.modifiers.back());
  std::int64_t offset = *place.exact + static_cast<std::int32_t>(address.number);
  bool has_changed = false;
  for (const Operand& element : elements_of(statement.operands[is_load ? 0 : 1])) {
    has_changed |= is_load
                       ? widen(instance, element, load_argument(instance, variable, offset, bits))
                       : widen(instance.cells[{variable, offset}], value_of(instance, element));
    offset += bits / 8;
  }
  return has_changed;
}

// A function cannot name another's frame or parameters.
bool Tracer::outlives_call(const Value& value) const {
  return value.has_origin() && std::ranges::all_of(value.origins, [&](Index origin) {
           return origins_[origin].kind < Origin::kFrame;
         });
}

bool Tracer::trace_call(Instance& instance, std::size_t index, std::size_t depth) {
  const Statement& call = instance.routine->body[index];
  const Routine* routine = program_.callee(*instance.routine, call);
  bool has_changed = call.result() != nullptr && widen(instance, *call.result(), Value::opaque());
  if (routine == nullptr) return has_changed;

  // Each variable on one side of the call stands for one on the other.
  const auto pass = [&](const Cells& from, Index variable, const auto& take) {
    for (auto cell = from.lower_bound({variable, INT64_MIN});
         cell != from.end() && cell->first.first == variable; ++cell) {
      Value value = outlives_call(cell->second) ? cell->second : Value::opaque();
      value.exact.reset();
      take(cell->first.second, value);
    }
  };
  Cells given;
  Index parameter = routine->results;
  for (const Operand& argument : arguments_of(call)) {
    if (argument.kind == Operand::kVariable) {
      pass(instance.cells, argument.index, [&](std::int64_t offset, const Value& value) {
        if (value.has_origin()) given[{parameter, offset}] = value;
      });
    }
    ++parameter;
  }
  const Instance& callee = trace(*routine, std::move(given), depth + 1);
  instance.callees[index] = &callee;

  if (call.result() == nullptr || call.result()->parts.size() != 1) return has_changed;
  const Operand& result = call.result()->parts[0];
  if (result.kind != Operand::kVariable || !callee.is_traced) return has_changed;
  pass(callee.cells, 0, [&](std::int64_t offset, const Value& value) {
    has_changed |= widen(instance.cells[{result.index, offset}], value);
  });
  return has_changed;
}

bool Tracer::trace_statement(Instance& instance, std::size_t index, std::size_t depth) {
  const Statement& statement = instance.routine->body[index];
  if (statement.kind != Statement::kInstruction) return false;
  if (statement.is("call")) return trace_call(instance, index, depth);
  const bool moves = (statement.is("ld") || statement.is("st")) && statement.operands.size() >= 2 &&
                     !statement.modifiers.empty();
  // A kernel's parameters cannot change, so they may be read through any pointer.
  if (moves && (statement.space() == Space::parameter ||
                (statement.is("ld") && instance.routine->is_kernel))) {
    return trace_parameter(instance, statement);
  }
  const Operand* result = statement.result();
  return result != nullptr && widen(instance, *result, result_of(instance, statement));
}

const Instance& Tracer::trace(const Routine& routine, Cells given, std::size_t depth) {
  if (depth > kDeepestCalls) throw Error("calls are nested more than {} deep", kDeepestCalls);
  std::deque<Instance>& copies = instances_[&routine];
  const bool is_recursive = !std::ranges::all_of(copies, &Instance::is_traced);
  const auto has_given = [&](const Instance& copy) { return copy.given == given; };
  if (std::ranges::none_of(copies, has_given) && (is_recursive || copies.size() >= kMostCopies)) {
    given.clear();
  }
  if (const auto known = std::ranges::find_if(copies, has_given); known != copies.end()) {
    return *known;
  }

  Instance& instance = copies.emplace_back(Instance{&routine, given});
  instance.registers.resize(routine.registers.size());
  instance.cells = std::move(given);
  for (int round = 0;; ++round) {
    bool has_changed = false;
    for (std::size_t index = 0; index < routine.body.size(); ++index) {
      has_changed |= trace_statement(instance, index, depth);
    }
    if (!has_changed) break;
    if (round == kMostRounds) throw Error("the addresses in {} are too entangled", routine.name);
  }
  instance.is_traced = true;
  return instance;
}

}  // namespace cuguard::twin
