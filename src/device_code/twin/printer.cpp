#include "device_code/twin/printer.hpp"

#include "text/strings.hpp"

namespace cuguard::twin {
namespace {

using ptx::Operand;
using ptx::Space;
using ptx::Statement;

std::string type_with(unsigned bits) { return bits == 1 ? ".pred" : fmt::format(".b{}", bits); }

std::string plus(std::string text, std::int64_t number) {
  return number != 0 ? fmt::format("{}+{}", text, number) : std::move(text);
}

}  // namespace

Index Workshop::index_of(const Word& word) {
  const Index index = std::ranges::find(plan.words, word) - plan.words.begin();
  if (index == plan.words.size()) plan.words.push_back(word);
  return index;
}

std::string name_of(const Datum& datum) { return fmt::format("cuguard_data{}", datum.number); }

std::string Printer::new_register(unsigned bits) {
  std::string name = fmt::format("%t{}", names_++);
  new_registers_ += fmt::format(".reg {} {};\n", type_with(bits), name);
  return name;
}

// With the hint, ptxas saves registers around that code, and does not spill them in the usual code.
void Printer::print_rare_label(std::string_view label) {
  line("{}:", label);
  if (workshop_.version >= ptx::Version(9, 0)) line(".pragma \"frequency 1\";");
}

std::string Printer::load_at(Index word) {
  words_.insert(word);
  return compute(64, "ld.param.b64",
                 routine_.is_kernel ? fmt::format("[cuguard_words+{}]", 8 * word)
                                    : fmt::format("[cuguard_word{}]", word));
}

std::string Printer::hidden_zero() {
  return compute(32, "cvt.u32.u64", compute(64, "shr.u64", load({Word::kLaunch}), 32));
}

// From sm_90 on, the address depends on a special register. That is slow to read, and ptxas would
// read it again for each test if it could tell what this one holds.
std::string Printer::start_of(const Datum& array) {
  const auto [start, is_new] = starts_.try_emplace(&array);
  if (is_new) {
    std::string usual = exchange_code({});
    const std::string address = compute(32, "mov.u32", name_of(array));
    start->second = compute(32, "xor.b32", address, hidden_zero());
    first_statements_ += exchange_code(std::move(usual));
  }
  return start->second;
}

std::string Printer::name_of_variable(const ptx::Variable& variable) const {
  return fmt::format("$v{}", &variable - routine_.variables.data());
}

std::string Printer::declaration(const ptx::Variable& variable) const {
  return fmt::format("{} {}{}", variable.type, name_of_variable(variable), variable.dimensions);
}

std::string Printer::opening() const {
  std::string text;
  for (std::size_t i = 0; i < routine_.registers.size(); ++i) {
    text += fmt::format(".reg {} %r{};\n", routine_.registers[i].type, i);
  }
  for (const ptx::Variable& variable : routine_.variables) {
    if (variable.space == Space::local) text += declaration(variable) + ";\n";
  }
  return text + new_registers_ + first_statements_;
}

std::string Printer::list(std::span<const Operand> operands, std::size_t statement,
                          std::size_t position) {
  std::vector<std::string> texts;
  for (const Operand& each : operands) texts.push_back(operand({&each, statement}, position));
  return join(texts, ", ");
}

std::string Printer::rehearsed(std::size_t index, std::size_t position) {
  if (rehearsal_->results.contains(index)) return rehearsal_->results.at(index);
  const Statement& statement = routine_.body[index];
  const std::string sources = list(std::span(statement.operands).subspan(1), index, position);
  const unsigned bits = routine_.registers[statement.result()->index].bits;
  return rehearsal_->results[index] = compute(bits, head_of(index), sources);
}

std::string Printer::name_of_register(const Operand& reg, std::size_t statement,
                                      std::size_t position) {
  const auto setter = guards_.setter_of(reg.index, statement);
  if (setter && *setter >= position) {
    return rehearsal_ ? rehearsed(*setter, position) : fmt::format("%m{}_{}", *setter, reg.index);
  }
  if (rehearsal_ && rehearsal_->starts.contains(reg.index)) return rehearsal_->starts.at(reg.index);
  return fmt::format("%r{}{}", reg.index, reg.text);
}

std::string Printer::operand(const Reading& reading, std::size_t position) {
  const Operand& it = *reading.operand;
  const auto parts = [&] { return list(it.parts, reading.statement, position); };
  switch (it.kind) {
    case Operand::kRegister: {
      const std::string name = name_of_register(it, reading.statement, position);
      return plus(it.sign != 0 ? it.sign + name : name, it.number);
    }
    case Operand::kInteger:
      return it.number == INT64_MIN ? "0x8000000000000000" : std::to_string(it.number);
    case Operand::kLabel:
      return fmt::format("$label{}", it.index);
    case Operand::kText:
      return plus(it.sign != 0 ? it.sign + std::string(it.text) : std::string(it.text), it.number);
    case Operand::kAddress:
      return fmt::format("[{}]", it.parts[0].kind == Operand::kInteger ? std::to_string(it.number)
                                                                       : plus(parts(), it.number));
    case Operand::kVector:
      return fmt::format("{{{}}}", parts());
    case Operand::kList:
      return fmt::format("({})", parts());
    case Operand::kPair:
      return replace_all(parts(), ", ", "|");
    case Operand::kVariable:
    case Operand::kSymbol:
      break;
  }
  const Datum* datum = workshop_.program.datum(routine_, it);
  if (datum == nullptr) return plus(name_of_variable(routine_.variables[it.index]), it.number);
  if (!datum->is_borrowed) return plus(name_of(*datum), it.number);
  const std::string address = load({Word::kLow, workshop_.tracer.origin_of(*datum)});
  return it.number != 0 ? compute(64, "add.s64", address, it.number) : address;
}

// The twin has no constants of its own: it reads the original's, by their global addresses.
std::string Printer::head_of(std::size_t index) {
  const Statement& statement = routine_.body[index];
  std::string text = statement.guard ? "@" + operand({&*statement.guard, index}, index) + " " : "";
  text += statement.opcode;
  for (const std::string_view modifier : statement.modifiers) {
    text += modifier != ".const" ? modifier : statement.is("ld") ? ".global.nc" : ".global";
  }
  return text;
}

std::string Printer::directive(const Statement& statement) {
  std::vector<std::string> texts;
  for (const Operand& each : statement.operands) {
    if (each.kind != Operand::kInteger && each.kind != Operand::kText &&
        each.kind != Operand::kLabel) {
      throw Refusal(Omission::function_pointers, "");
    }
    texts.push_back(operand({&each, 0}, 0));
  }
  return fmt::format("{} {}{}", statement.opcode, join(texts, ", "),
                     statement.is(".pragma") || statement.is(".branchtargets") ? ";" : "");
}

void Printer::print(std::size_t index) {
  const Statement& statement = routine_.body[index];
  if (statement.kind == Statement::kLabel) {
    line("$label{}:", statement.index);
  } else if (statement.kind == Statement::kDirective) {
    line("{}", directive(statement));
  } else if (statement.kind == Statement::kDeclaration) {
    const ptx::Variable& variable = routine_.variables[statement.index];
    if (variable.space == Space::parameter) line("{};", declaration(variable));
  } else if (guards_.is_moved[index]) {
    statement.result()->for_each_register([&](Index reg) {
      line("mov{} %r{}, %m{}_{};", type_with(routine_.registers[reg].bits), reg, index, reg);
    });
  } else {
    print_unmoved(index);
  }
}

void Printer::print_unmoved(std::size_t index) {
  const std::string operands = list(routine_.body[index].operands, index, index);
  line("{} {};", head_of(index), operands);
}

void Printer::print_moved(std::size_t index, std::size_t position) {
  const Statement& statement = routine_.body[index];
  statement.result()->for_each_register([&](Index reg) {
    new_registers_ += fmt::format(".reg {} %m{}_{};\n", routine_.registers[reg].type, index, reg);
  });
  const std::string sources = list(std::span(statement.operands).subspan(1), index, position);
  // Its results are named as the next statement would read them here.
  line("{} {}, {};", head_of(index), operand({statement.result(), index + 1}, position), sources);
}

void Printer::print_call(std::size_t index, std::string_view function,
                         const std::set<Index>& words) {
  const Statement& call = routine_.body[index];
  std::vector<std::string> arguments;
  for (const Operand& each : arguments_of(call)) {
    arguments.push_back(operand({&each, index}, index));
  }
  for (const Index word : words) arguments.push_back(load_at(word));
  const std::string results =
      call.result() != nullptr ? operand({call.result(), index}, index) + ", " : "";
  line("{} {}{}, ({});", head_of(index), results, function, join(arguments, ", "));
}

}  // namespace cuguard::twin
