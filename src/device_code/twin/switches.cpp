#include "device_code/twin/switches.hpp"

#include <boost/logic/tribool.hpp>
#include <functional>

#include "text/bytes.hpp"

namespace cuguard::twin {
namespace {

constexpr int kLongestChain = 8;

bool is_float_zero(const ptx::Operand& operand) {
  return operand.text == "0f00000000" || operand.text == "0d0000000000000000";
}

}  // namespace

bool Switch::holds_for(std::string_view bytes) const {
  std::uint64_t value = 0;
  const std::string_view own = slice(bytes, offset, bits / 8);
  std::ranges::copy(own, reinterpret_cast<char*>(&value));
  // At the top of a word, they compare as they do at their own width.
  const unsigned shift = 64 - bits;
  const std::uint64_t left = (value & mask) << shift;
  const std::uint64_t right = static_cast<std::uint64_t>(constant) << shift;
  if (test == kBelowSigned) {
    return static_cast<std::int64_t>(left) < static_cast<std::int64_t>(right);
  }
  return test == kBelow ? left < right : left == right;
}

Switches::Switches(const ptx::Function& kernel)
    : kernel_(kernel), setters_(only_setters_in(kernel)), targets_(targets_in(kernel)) {
  for (const ptx::Statement& statement : kernel.body) {
    if (statement.is("setp") && statement.operands.size() == 3 && statement.modifiers.size() >= 2 &&
        setter_of(statement.operands[0]) == &statement) {
      add(statement);
    }
  }
}

const ptx::Statement* Switches::setter_of(const ptx::Operand& operand) const {
  const bool has_one = operand.kind == ptx::Operand::kRegister && setters_[operand.index];
  return has_one ? &kernel_.body[*setters_[operand.index]] : nullptr;
}

std::optional<Switch> Switches::argument_in(const ptx::Operand& operand, int depth) const {
  const ptx::Statement* setter =
      operand.sign == 0 && depth < kLongestChain ? setter_of(operand) : nullptr;
  if (setter == nullptr || setter->operands.size() < 2 || setter->modifiers.empty()) {
    return std::nullopt;
  }
  const ptx::Operand& source = setter->operands[1];
  if (setter->is("ld") && setter->space() == ptx::Space::parameter) {
    const ptx::Operand& result = setter->operands[0];
    const unsigned bits = ptx::bits_of(setter->modifiers.back());
    if (source.parts.size() != 1 || source.parts[0].kind != ptx::Operand::kVariable ||
        source.parts[0].index >= kernel_.parameters || bits < 8 || bits > 64) {
      return std::nullopt;
    }
    const auto element =
        std::ranges::find(result.parts, operand.index, &ptx::Operand::index) - result.parts.begin();
    return Switch{
        source.parts[0].index,
        static_cast<std::uint64_t>(source.number + source.parts[0].number + element * bits / 8),
        bits};
  }
  if (setter->operands[0].kind != ptx::Operand::kRegister) return std::nullopt;
  std::optional<Switch> argument = argument_in(source, depth + 1);
  if (!argument || setter->is("mov")) return argument;
  const ptx::Operand& last = setter->operands.back();
  if (setter->is("and") && last.kind == ptx::Operand::kInteger) {
    argument->mask &= last.number;
    return argument;
  }
  const bool keeps_its_bits =
      setter->is("cvt") && std::ranges::all_of(setter->modifiers, [&](std::string_view type) {
        return ptx::is_integer_type(type, argument->bits);
      });
  return keeps_its_bits ? argument : std::nullopt;
}

void Switches::add(const ptx::Statement& comparison) {
  std::optional<Switch> added = argument_in(comparison.operands[1]);
  const ptx::Operand& other = comparison.operands[2];
  const std::string_view test = comparison.modifiers.front();
  const std::string_view type = comparison.modifiers.back();
  if (!added || (other.kind != ptx::Operand::kInteger && !is_float_zero(other))) return;
  const bool is_whole = added->bits == ptx::bits_of(type) && added->mask == UINT64_MAX;
  // Such a constant is the same at any width, and with or without a sign.
  if (other.number < 0 || other.number >= INT8_MAX) return;

  added->constant = other.number;
  const bool is_negated = test == ".ne" || test == ".neu" || test == ".ge" || test == ".gt";
  if (is_float_zero(other)) {
    if (!is_whole || (test != ".eq" && test != ".neu")) return;
    added->mask = UINT64_MAX >> (65 - added->bits);
  } else if (test == ".lt" || test == ".le" || test == ".gt" || test == ".ge") {
    if (!is_whole) return;
    added->test = type.starts_with(".s") ? Switch::kBelowSigned : Switch::kBelow;
    added->constant += test == ".le" || test == ".gt" ? 1 : 0;
  } else if (test != ".eq" && test != ".ne") {
    return;
  }
  const std::size_t index = std::ranges::find(all, *added) - all.begin();
  if (index == kMost) return;
  if (index == all.size()) all.push_back(*added);
  predicates_[comparison.operands[0].index] = {index, is_negated};
}

std::vector<bool> Switches::reachable_if(std::size_t index, bool holds) const {
  using boost::logic::indeterminate;
  using boost::logic::tribool;
  const std::function<tribool(const ptx::Operand&, int)> truth_of = [&](const ptx::Operand& operand,
                                                                        int depth) -> tribool {
    if (operand.kind == ptx::Operand::kInteger) return operand.number != 0;
    const ptx::Statement* setter = depth < kLongestChain ? setter_of(operand) : nullptr;
    tribool truth = indeterminate;
    if (setter == nullptr || setter->operands.size() < 2) return truth;
    const auto given = [&](std::size_t place) {
      return truth_of(setter->operands[place], depth + 1);
    };
    if (const auto known = predicates_.find(operand.index); known != predicates_.end()) {
      if (known->second.index == index) truth = holds != known->second.is_negated;
    } else if (setter->is("mov") || setter->is("not")) {
      truth = given(1) == setter->is("mov");
    } else if (setter->operands.size() == 3) {
      if (setter->is("and")) truth = given(1) && given(2);
      if (setter->is("or")) truth = given(1) || given(2);
      if (setter->is("xor")) truth = given(1) != given(2);
    }
    return operand.sign == '!' ? !truth : truth;
  };

  const std::vector<ptx::Statement>& body = kernel_.body;
  std::vector<bool> is_reachable(body.size());
  std::vector<bool> is_visited(body.size());
  for (std::vector<std::size_t> starts{0}; !starts.empty();) {
    std::size_t at = starts.back();
    for (starts.pop_back(); at < body.size() && !is_visited[at]; ++at) {
      const ptx::Statement& statement = body[at];
      const tribool runs = statement.guard ? truth_of(*statement.guard, 0) : tribool(true);
      is_visited[at] = true;
      if (!runs) continue;
      is_reachable[at] = true;
      if (statement.is("brx")) return std::vector(body.size(), true);
      const std::optional<std::size_t> target = targets_[at];
      if (target) starts.push_back(*target);
      if (runs && (target || statement.is("ret") || statement.is("exit"))) break;
    }
  }
  return is_reachable;
}

}  // namespace cuguard::twin
