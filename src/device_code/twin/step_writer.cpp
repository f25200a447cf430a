#include "device_code/twin/step_writer.hpp"

namespace cuguard::twin {
namespace {

using proof::Source;
using proof::Step;
using proof::Type;
using ptx::Operand;
using ptx::Space;
using ptx::Statement;

constexpr Type kShiftType{32, false};

Type type_named(std::string_view word) { return {ptx::bits_of(word), word.starts_with(".s")}; }
bool is_scalar(std::string_view word) {
  return ptx::is_integer_type(word) && ptx::bits_of(word) <= 64;
}

Source number(std::int64_t value) { return {Source::kNumber, kNone, value}; }

Source as(Type type, Source source) {
  source.type = type;
  return source;
}

Source negated(Source predicate) {
  predicate.is_negated = !predicate.is_negated;
  return predicate;
}

Source special(std::string_view name) {
  if (name == "WARP_SZ") return number(32);
  if (name == "%laneid") return {Source::kLane};
  constexpr std::array<std::string_view, 4> kNames{"%tid.", "%ntid.", "%ctaid.", "%nctaid."};
  const auto* kind = std::ranges::find(kNames, name.substr(0, name.size() - 1));
  const std::size_t axis = std::string_view("xyz").find(name.back());
  if (kind == kNames.end() || axis == std::string_view::npos) return {};
  return {static_cast<Source::Kind>(Source::kThread + (kind - kNames.begin())),
          static_cast<Index>(axis)};
}

// An instruction of two operands, and how it reads each.
struct Binary {
  enum Reading : std::uint8_t { kBits, kTyped, kShift };

  std::string_view opcode;
  Step::Operation operation;
  Reading first;
  Reading second;
};

// clang-format off
constexpr auto kBinaries = std::to_array<Binary>({
    {"add", Step::kSum,        Binary::kBits,  Binary::kBits},
    {"sub", Step::kDifference, Binary::kBits,  Binary::kBits},
    {"and", Step::kAnd,        Binary::kBits,  Binary::kBits},
    {"or",  Step::kOr,         Binary::kBits,  Binary::kBits},
    {"xor", Step::kXor,        Binary::kBits,  Binary::kBits},
    {"shl", Step::kShiftLeft,  Binary::kBits,  Binary::kShift},
    {"shr", Step::kShiftRight, Binary::kTyped, Binary::kShift},
    {"div", Step::kQuotient,   Binary::kTyped, Binary::kTyped},
    {"rem", Step::kRemainder,  Binary::kTyped, Binary::kTyped},
    {"min", Step::kMinimum,    Binary::kTyped, Binary::kTyped},
    {"max", Step::kMaximum,    Binary::kTyped, Binary::kTyped},
});
// clang-format on

}  // namespace

Source window_of(Space space) {
  return space == Space::global ? number(0) : Source{Source::kWindow, static_cast<Index>(space)};
}

StepWriter::StepWriter(const Instance& instance, Tracer& tracer, proof::Slice& slice)
    : instance_(instance), tracer_(tracer), slice_(slice) {
  slice.registers = instance.routine->registers.size();
}

Index StepWriter::input_for(const proof::Input& input) {
  const auto [known, is_new] = inputs_.try_emplace(
      {input.origin, input.parameter, input.offset, input.size}, slice_.inputs.size());
  if (is_new) slice_.inputs.push_back(input);
  return known->second;
}

Index StepWriter::input_for(Index origin) {
  const Origin& it = tracer_.origins()[origin];
  return input_for(it.kind == Origin::kParameter ? proof::Input{origin, it.parameter, it.offset, 8}
                                                 : proof::Input{origin});
}

Source StepWriter::source_of(const Operand& operand, Type type) {
  Source source;
  if (operand.kind == Operand::kInteger) {
    source = number(operand.number);
  } else if (operand.sign == '-') {
    return {.type = type};
  } else if (operand.kind == Operand::kRegister && operand.text.empty()) {
    source = {Source::kRegister, operand.index, operand.number, {}, operand.sign == '!'};
  } else if (operand.kind == Operand::kText && !operand.text.empty() && operand.number == 0) {
    source = special(operand.text);
  } else if (operand.kind == Operand::kSymbol || operand.kind == Operand::kVariable) {
    const Value value = tracer_.value_of(instance_, operand);
    if (value.has_origin() && value.exact) {
      source = {Source::kInput, input_for(value.origins[0]), *value.exact};
    }
  }
  return as(type, source);
}

Source StepWriter::guard_of(const Statement& statement) {
  return statement.guard ? source_of(*statement.guard) : Source();
}

Source StepWriter::compute(Step::Operation operation, unsigned bits, const Source& a,
                           const Source& b, const Source& c) {
  slice_.blocks.back().steps.push_back({operation, slice_.registers, bits, {a, b, c}});
  return {Source::kRegister, slice_.registers++};
}

void StepWriter::assign(Index reg, const Source& value, const Statement& statement) {
  const unsigned bits = instance_.routine->registers[reg].bits;
  const Source known = bits != 0 && bits <= 64 ? value : Source();
  std::vector<Step>& steps = slice_.blocks.back().steps;
  if (statement.guard) {
    steps.push_back({Step::kSelect,
                     reg,
                     std::min(bits, 64U),
                     {known, {Source::kRegister, reg}, guard_of(statement)}});
  } else if (known.kind == Source::kRegister && known.index + 1 == slice_.registers &&
             known.index >= instance_.routine->registers.size() && known.type.bits == 0 &&
             !known.is_negated) {
    // It is the result of the step before.
    steps.back().result = reg;
    steps.back().bits = bits;
  } else {
    steps.push_back({Step::kCopy, reg, std::min(bits, 64U), {known}});
  }
}

StepWriter::Result StepWriter::comparison_from(const Statement& statement) {
  const std::string_view relation = statement.modifiers[0];
  Type type = type_named(statement.modifiers[1]);
  const auto is = [&](std::string_view name, std::string_view if_unsigned) {
    return relation == name || (relation == if_unsigned && !type.is_signed);
  };
  const Source a = source_of(statement.operands[1], type);
  const Source b = source_of(statement.operands[2], type);
  if (relation == ".eq") return compute(Step::kIsEqual, 1, a, b);
  if (relation == ".ne") return negated(compute(Step::kIsEqual, 1, a, b));
  if (is(".lt", ".lo")) return compute(Step::kIsLess, 1, a, b);
  if (is(".gt", ".hi")) return compute(Step::kIsLess, 1, b, a);
  if (is(".ge", ".hs")) return negated(compute(Step::kIsLess, 1, a, b));
  if (is(".le", ".ls")) return negated(compute(Step::kIsLess, 1, b, a));
  return std::nullopt;
}

StepWriter::Result StepWriter::predicate_from(const Statement& statement) {
  const Source a = source_of(statement.operands[1]);
  if (statement.is("mov")) return a;
  if (statement.is("not")) return negated(a);
  if (statement.operands.size() != 3) return std::nullopt;
  const Source b = source_of(statement.operands[2]);
  if (statement.is("and")) return compute(Step::kBoth, 1, a, b);
  if (statement.is("or")) return negated(compute(Step::kBoth, 1, negated(a), negated(b)));
  if (statement.is("xor")) return compute(Step::kDiffer, 1, a, b);
  return std::nullopt;
}

StepWriter::Result StepWriter::product_from(const Statement& statement) {
  const auto& operands = statement.operands;
  const bool adds = statement.opcode.starts_with("mad"),
             is_short = statement.opcode.ends_with("24");
  if (operands.size() != (adds ? 4 : 3) || (is_short && !statement.has(".lo"))) return std::nullopt;
  Type type = type_named(statement.modifiers[1]);
  const unsigned bits = type.bits;
  if (statement.has(".lo")) type.bits = is_short ? 24 : 0;
  Source product =
      compute(Step::kProduct, 0, source_of(operands[1], type), source_of(operands[2], type));
  if (statement.has(".hi")) product = compute(Step::kShiftRight, 0, product, number(bits));
  return adds ? compute(Step::kSum, 0, product, source_of(operands[3])) : product;
}

StepWriter::Result StepWriter::conversion_from(const Statement& statement) {
  const Type to = type_named(statement.modifiers[0]), from = type_named(statement.modifiers[1]);
  const Source value = source_of(statement.operands[1], to.bits > from.bits ? from : Type());
  // A register that is wider than the type is filled up as the type says.
  if (instance_.routine->registers[statement.operands[0].index].bits <= to.bits) return value;
  return as(to, compute(Step::kCopy, 0, value));
}

StepWriter::Result StepWriter::field_from(const Statement& statement) {
  const auto& operands = statement.operands;
  const Type type = type_named(statement.modifiers[0]);
  if (operands.size() != (statement.is("bfi") ? 5 : 4) || type.is_signed) return std::nullopt;
  const Operand &start = operands[operands.size() - 2], &length = operands.back();
  const auto is_small = [](const Operand& each) {
    return each.kind == Operand::kInteger && each.number >= 0 && each.number <= 32;
  };
  if (!is_small(start) || !is_small(length) || start.number + length.number > 32) {
    return std::nullopt;
  }
  const auto field_of = [&](const Source& value, std::int64_t shift) {
    const Source mask = number(((std::int64_t{1} << length.number) - 1) << shift);
    return compute(Step::kAnd, type.bits, value, mask);
  };
  if (statement.is("bfe")) {
    return field_of(compute(Step::kShiftRight, 0, source_of(operands[1]), number(start.number)), 0);
  }
  const Source outer = source_of(operands[2]);
  const Source rest = compute(Step::kDifference, 0, outer, field_of(outer, start.number));
  const Source inner = compute(Step::kProduct, 0, field_of(source_of(operands[1]), 0),
                               number(std::int64_t{1} << start.number));
  return compute(Step::kSum, 0, rest, inner);
}

StepWriter::Result StepWriter::result_of(const Statement& statement) {
  const auto& operands = statement.operands;
  const auto& words = statement.modifiers;
  if (operands.size() < 2 || words.empty()) return std::nullopt;
  if (words.size() == 1 && words[0] == ".pred") return predicate_from(statement);
  if (!is_scalar(words.back())) return std::nullopt;
  const Type type = type_named(words.back());

  if (statement.is("cvta") && !statement.has(".shared::cluster")) {
    return compute(statement.has(".to") ? Step::kDifference : Step::kSum, 0, source_of(operands[1]),
                   window_of(statement.space()));
  }
  if (words.size() == 2) {
    if (statement.is("setp") && operands.size() == 3) return comparison_from(statement);
    if (statement.is("cvt") && is_scalar(words[0])) return conversion_from(statement);
    const bool multiplies = statement.is("mul") || statement.is("mad") || statement.is("mul24") ||
                            statement.is("mad24");
    return multiplies ? product_from(statement) : std::nullopt;
  }
  if (words.size() != 1) return std::nullopt;

  const Source a = source_of(operands[1]);
  if (statement.is("mov")) return a;
  if (statement.is("neg")) return compute(Step::kDifference, 0, number(0), a);
  if (statement.is("not")) return compute(Step::kDifference, 0, number(-1), a);
  if (statement.is("abs")) {
    return compute(Step::kMaximum, 0, as(type, a),
                   compute(Step::kDifference, 0, number(0), as(type, a)));
  }
  if (statement.is("selp") && operands.size() == 4) {
    return compute(Step::kSelect, 0, a, source_of(operands[2]), source_of(operands[3]));
  }
  if (statement.is("bfe") || statement.is("bfi")) return field_from(statement);
  const auto* binary = std::ranges::find(kBinaries, statement.opcode, &Binary::opcode);
  if (binary == kBinaries.end() || operands.size() != 3) return std::nullopt;
  const std::array<Type, 3> readings{Type(), type, kShiftType};
  Source b = source_of(operands[2], readings.at(binary->second));
  // A mask is the same whether it is written as a negative number or as a large one.
  if (b.kind == Source::kNumber && b.type.bits == 0) b.type = {type.bits, true};
  return compute(binary->operation, type.bits, as(readings.at(binary->first), a), b);
}

void StepWriter::write_load(const Statement& load) {
  const Routine& routine = *instance_.routine;
  const Operand& address = load.operands[1];
  const Value place = tracer_.value_of(instance_, address);
  const Origin* home =
      place.exact && place.has_origin() ? &tracer_.origins()[place.origins[0]] : nullptr;
  const bool is_argument = routine.is_kernel && home != nullptr &&
                           home->kind == Origin::kArguments && home->parameter < routine.parameters;
  const Type type = type_named(load.modifiers.back());
  const unsigned size = type.bits / 8;
  std::uint64_t offset = place.exact.value_or(0) + static_cast<std::int32_t>(address.number);
  for (const Operand& element : ptx::elements_of(load.operands[0])) {
    if (element.kind == Operand::kRegister) {
      Source value;
      if (is_argument && offset < home->size && size <= home->size - offset) {
        const auto origin = std::ranges::find_if(tracer_.origins(), [&](const Origin& each) {
          return size == 8 && each.kind == Origin::kParameter &&
                 each.parameter == home->parameter && each.offset == offset;
        });
        value = {Source::kInput, origin != tracer_.origins().end()
                                     ? input_for(origin - tracer_.origins().begin())
                                     : input_for({kNone, home->parameter, offset, size})};
      }
      const bool is_widened = routine.registers[element.index].bits > type.bits;
      assign(element.index, is_widened ? as(type, value) : value, load);
    }
    offset += size;
  }
}

void StepWriter::write(const Statement& statement) {
  const Operand* result = statement.result();
  if (result == nullptr) return;
  if (statement.is("ld") && statement.operands.size() >= 2 && !statement.modifiers.empty() &&
      is_scalar(statement.modifiers.back()) && result->kind != Operand::kPair) {
    return write_load(statement);
  }
  const bool is_one = result->kind == Operand::kRegister && result->text.empty();
  const Source value = (is_one ? result_of(statement) : std::nullopt).value_or(Source());
  result->for_each_register([&](Index reg) { assign(reg, value, statement); });
}

void StepWriter::write_access(const Statement& statement, const Access& access, Index goal) {
  const Operand& base = access.address->parts[0];
  const bool is_narrow = access.space == Space::shared || access.space == Space::local;
  const unsigned bits =
      base.kind == Operand::kRegister ? instance_.routine->registers[base.index].bits : 64;
  Source address = source_of(base, bits < (is_narrow ? 32 : 64) ? Type{bits} : Type());
  if (address.type.bits != 0) address = compute(Step::kCopy, 0, address);
  if (access.step != nullptr) {
    const Source distance = compute(Step::kProduct, 0, source_of(*access.step, {32, true}),
                                    number(static_cast<std::int64_t>(access.scale)));
    address = compute(Step::kSum, 0, address, distance);
  }
  address.number += access.address->number + access.shift;
  slice_.blocks.back().steps.push_back({Step::kAccess, goal, 0, {address, guard_of(statement)}});
}

}  // namespace cuguard::twin
