#include "device_code/twin/sums.hpp"

namespace cuguard::twin {
namespace {

using ptx::Operand;

constexpr std::size_t kMostTerms = 8;
constexpr std::size_t kFromBefore = SIZE_MAX;

Sum added(Sum total, const Sum& part, std::uint64_t factor = 1) {
  for (const auto& [atom, own] : part.terms) total.terms[atom] += own * factor;
  total.constant += part.constant * factor;
  total.is_lasting &= part.is_lasting;
  return total;
}

std::optional<Sum> multiplied(const Sum& a, const Sum& b) {
  if (!a.terms.empty() && !b.terms.empty()) return std::nullopt;
  return a.terms.empty() ? added({}, b, a.constant) : added({}, a, b.constant);
}

}  // namespace

Sum Sums::of(const Operand& operand) const {
  const auto number = static_cast<std::uint64_t>(operand.number);
  if (operand.kind == Operand::kInteger) return {{}, number};
  if (operand.kind != Operand::kRegister) {
    return {{{{kNone, operand.index, operand.text}, 1}}, number};
  }
  for (const std::map<Index, Sum>* known : {&current_, &lasting_}) {
    if (known->contains(operand.index)) return added({{}, number}, known->at(operand.index));
  }
  return {{{{operand.index, kFromBefore, ""}, 1}}, number, false};
}

Sum Sums::widened(const Sum& narrow, std::string_view type) {
  const bool is_exact = narrow.terms.empty() && type == ".u32";
  const std::int64_t constant = static_cast<std::int32_t>(narrow.constant);
  Sum wide{{},
           is_exact ? static_cast<std::uint32_t>(constant) : static_cast<std::uint64_t>(constant),
           narrow.is_lasting};
  if (narrow.terms.empty()) return wide;
  wide.terms[{kNone, narrow_sums_.try_emplace(narrow.terms, narrow_sums_.size()).first->second,
              type}] = 1;
  return wide;
}

std::optional<Sum> Sums::result_of(const ptx::Statement& statement) {
  const auto& operands = statement.operands;
  const auto is_plain = [](const Operand& operand) {
    return operand.parts.empty() && operand.kind != Operand::kText && operand.sign == 0 &&
           (operand.kind != Operand::kRegister || operand.text.empty());
  };
  const auto is_for_integers = [](std::string_view word) {
    return word == ".lo" || word == ".wide" || ptx::is_integer_type(word, 32);
  };
  if (statement.guard || statement.modifiers.empty() || operands.size() < 2 ||
      !std::ranges::all_of(operands, is_plain) ||
      !std::ranges::all_of(statement.modifiers, is_for_integers)) {
    return std::nullopt;
  }
  const std::string_view type = statement.modifiers.back();
  const bool widens =
      statement.has(".wide") || (statement.is("cvt") && ptx::bits_of(statement.modifiers[0]) == 64);
  const auto factor = [&](std::size_t i) {
    return widens && ptx::bits_of(type) == 32 ? widened(of(operands[i]), type) : of(operands[i]);
  };
  if (statement.is("mov") || (statement.is("cvt") && widens)) return factor(1);
  if (operands.size() < 3) return std::nullopt;
  if (statement.is("add")) return added(factor(1), factor(2));
  if (statement.is("sub")) return added(factor(1), factor(2), -1);
  if (statement.is("mul")) return multiplied(factor(1), factor(2));
  if (statement.is("shl") && operands[2].kind == Operand::kInteger && operands[2].number >= 0 &&
      operands[2].number < 32) {
    return added({}, factor(1), std::uint64_t{1} << operands[2].number);
  }
  if (!statement.is("mad") || operands.size() < 4) return std::nullopt;
  const std::optional<Sum> product = multiplied(factor(1), factor(2));
  return product ? std::optional(added(*product, of(operands[3]))) : std::nullopt;
}

void Sums::read(std::size_t index) {
  const ptx::Statement& statement = function_.body[index];
  if (statement.result() == nullptr) return;
  const std::optional<Sum> result = result_of(statement);
  statement.result()->for_each_register([&](Index reg) {
    const bool is_set_once = only_setters_[reg].has_value();
    const Sum itself{{{{reg, index, ""}, 1}}, 0, is_set_once};
    const Sum& sum = current_[reg] =
        result && result->terms.size() <= kMostTerms ? *result : itself;
    if (is_set_once) lasting_[reg] = sum.is_lasting ? sum : itself;
  });
}

}  // namespace cuguard::twin
