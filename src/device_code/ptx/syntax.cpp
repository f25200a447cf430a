#include "device_code/ptx/syntax.hpp"

#include <array>
#include <map>

namespace cuguard::ptx {

std::optional<Space> space_named(std::string_view word) {
  word = word.substr(0, word.find("::"));
  if (word == ".global") return Space::global;
  if (word == ".const") return Space::constant;
  if (word == ".shared") return Space::shared;
  if (word == ".local") return Space::local;
  if (word == ".param") return Space::parameter;
  return std::nullopt;
}

unsigned bits_of(std::string_view type) {
  // clang-format off
  constexpr auto kTypes = std::to_array<std::pair<std::string_view, unsigned>>({
      {".b32", 32}, {".u32", 32}, {".s32", 32}, {".f32", 32}, {".b64", 64}, {".u64", 64},
      {".s64", 64}, {".f64", 64}, {".b16", 16}, {".u16", 16}, {".s16", 16}, {".f16", 16},
      {".b8", 8}, {".u8", 8}, {".s8", 8}, {".pred", 1}, {".b128", 128}, {".f16x2", 32},
      {".bf16", 16}, {".bf16x2", 32}, {".tf32", 32}, {".s4", 4}, {".u4", 4}, {".b1", 1}});
  // clang-format on
  for (const auto& [name, bits] : kTypes) {
    if (name == type) return bits;
  }
  return 0;
}

bool is_integer_type(std::string_view type, unsigned least_bits) {
  return bits_of(type) >= least_bits && type.find('f') == std::string_view::npos;
}

Space Statement::space() const {
  for (const std::string_view modifier : modifiers) {
    if (const auto space = space_named(modifier)) return *space;
  }
  return Space::generic;
}

const Operand* Statement::result() const {
  if (kind != kInstruction || operands.empty() || operands[0].kind == Operand::kAddress) {
    return nullptr;
  }
  if (is("call")) return operands[0].kind == Operand::kList ? operands.data() : nullptr;
  const bool only_reads = ((is("bar") || is("barrier")) && !has(".red")) || is("brx") ||
                          is("nanosleep") || is("stackrestore");
  return only_reads ? nullptr : operands.data();
}

std::int64_t most_threads_of(const Function& function) {
  for (const Statement& directive : function.directives) {
    if (!directive.is(".maxntid") && !directive.is(".reqntid")) continue;
    std::int64_t threads = 1;
    for (const Operand& side : directive.operands) {
      const bool is_sound = side.kind == Operand::kInteger && side.number > 0;
      threads *= is_sound ? std::min(side.number, kMostThreads) : kMostThreads;
      threads = std::min(threads, kMostThreads);
    }
    return threads;
  }
  return kMostThreads;
}

OnlySetters only_setters_in(const Function& function) {
  OnlySetters setters(function.registers.size());
  std::vector<bool> is_set(function.registers.size());
  for (std::size_t index = 0; index < function.body.size(); ++index) {
    const Statement& statement = function.body[index];
    if (statement.result() == nullptr) continue;
    statement.result()->for_each_register([&](Index reg) {
      setters[reg] = is_set[reg] || statement.guard ? std::nullopt : std::optional(index);
      is_set[reg] = true;
    });
  }
  return setters;
}

Targets targets_in(const Function& function) {
  const std::vector<Statement>& body = function.body;
  std::map<Index, std::size_t> labels;
  for (std::size_t index = 0; index < body.size(); ++index) {
    if (body[index].kind == Statement::kLabel) labels[body[index].index] = index;
  }
  Targets targets(body.size());
  for (std::size_t index = 0; index < body.size(); ++index) {
    if (!body[index].is("bra") || body[index].operands.empty()) continue;
    const auto label = labels.find(body[index].operands[0].index);
    if (label != labels.end()) targets[index] = label->second;
  }
  return targets;
}

}  // namespace cuguard::ptx
