#include "device_code/twin/intervals.hpp"

#include <set>

namespace cuguard::twin {
namespace {

using ptx::Operand;
using ptx::Statement;
using Known = std::optional<Interval>;

constexpr int kMostSteps = 200;  // For one address.

// Two of these can be multiplied.
Known if_small(const Known& value) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 31;
  return value && value->lowest >= -kLargest && value->highest <= kLargest ? value : std::nullopt;
}

bool can_hold_thread(std::string_view type) { return ptx::is_integer_type(type, 16); }

// The numbers that an instruction of this type takes a register's bits for.
Known read_as(std::string_view type, const Known& value) {
  const unsigned bits = ptx::bits_of(type);
  const bool is_signed = type.starts_with(".s");
  if (value && value->is_offset) return std::nullopt;
  if (bits > 32) return value && (is_signed || value->lowest >= 0) ? value : std::nullopt;
  const std::int64_t count = std::int64_t{1} << bits;
  const Interval all = is_signed ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
  return value && value->lowest >= all.lowest && value->highest <= all.highest ? value : all;
}

std::optional<std::int64_t> shift_in(const Known& value, std::int64_t most) {
  const bool is_it = value && !value->is_offset && value->lowest == value->highest &&
                     value->lowest >= 0 && value->lowest <= most;
  return is_it ? std::optional(value->lowest) : std::nullopt;
}

Known plus(const Known& a, const Known& b) {
  if (!a || !b || (a->is_offset && b->is_offset)) return std::nullopt;
  return Interval{a->lowest + b->lowest, a->highest + b->highest, a->is_offset || b->is_offset};
}

Known times(const Known& a, const Known& b) {
  if (!if_small(a) || !if_small(b) || a->is_offset || b->is_offset) return std::nullopt;
  const auto [lowest, highest] = std::minmax({a->lowest * b->lowest, a->lowest * b->highest,
                                              a->highest * b->lowest, a->highest * b->highest});
  return if_small(Interval{lowest, highest});
}

// For an instruction that is no sum or product, of operands that are read as its type.
Known reduced(std::string_view opcode, const Known& a, const Known& b) {
  const auto is_natural = [](const Known& value) { return value && value->lowest >= 0; };
  if (opcode == "and") {
    const auto most = [&](const Known& mask) {
      return is_natural(mask) ? mask->highest : INT64_MAX;
    };
    return Interval{0, std::min(most(a), most(b))};
  }
  if (!is_natural(a) || !is_natural(b)) return std::nullopt;
  if (opcode == "or") return Interval{std::max(a->lowest, b->lowest), a->highest + b->highest};
  if (const auto bits = shift_in(b, 31); bits && opcode == "shr") {
    return Interval{a->lowest >> *bits, a->highest >> *bits};
  }
  return std::nullopt;
}

bool is_special(const Operand& operand) {
  return operand.kind == Operand::kText && operand.sign == 0 && operand.number == 0;
}

std::optional<std::size_t> axis_of(const Operand& operand) {
  constexpr std::array<std::string_view, 3> kAxes{"%tid.x", "%tid.y", "%tid.z"};
  const auto* axis = std::ranges::find(kAxes, operand.text);
  return is_special(operand) && axis != kAxes.end() ? std::optional(axis - kAxes.begin())
                                                    : std::nullopt;
}

// Keeps the threads for which a comparison with the number gives that answer. It always keeps some.
void narrow(Interval& threads, std::string_view relation, std::int64_t number, bool answer) {
  const bool is_less = relation == ".lt" || relation == ".le";
  const bool is_greater = relation == ".gt" || relation == ".ge";
  Interval kept{number, number};
  if (is_less || is_greater) {
    const std::int64_t edge = number + (relation == ".le" || relation == ".gt" ? 1 : 0);
    kept = is_less == answer ? Interval{0, edge - 1} : Interval{edge, ptx::kMostThreads};
  } else if (relation != (answer ? ".eq" : ".ne")) {
    return;
  }
  threads = {std::clamp(kept.lowest, threads.lowest, threads.highest),
             std::clamp(kept.highest, threads.lowest, threads.highest)};
}

}  // namespace

class Intervals::Evaluation {
 public:
  Evaluation(const Intervals& intervals, const Threads& threads)
      : intervals_(intervals), threads_(threads) {}

  Known of(const Operand& operand, std::size_t reader) {
    if (++steps_ > kMostSteps) return std::nullopt;
    if (const auto axis = axis_of(operand)) return threads_.at(*axis);
    if (operand.text == "%laneid" && is_special(operand)) return Interval{0, 31};
    const bool is_name = operand.kind == Operand::kSymbol || operand.kind == Operand::kVariable;
    if (is_name || operand.kind == Operand::kInteger) {
      return if_small(Interval{operand.number, operand.number, is_name});
    }
    const std::optional<std::size_t> setter = intervals_.setter_of(operand, reader);
    return setter && operand.sign == 0 ? if_small(result_of(*setter)) : std::nullopt;
  }

 private:
  Known result_of(std::size_t index) {
    const Statement& statement = intervals_.function_.body[index];
    const auto& words = statement.modifiers;
    if (words.empty() || !ptx::is_integer_type(words.back())) return std::nullopt;
    const std::string_view type = words.back();
    const auto source = [&](std::size_t i) {
      return i < statement.operands.size() ? of(statement.operands[i], index) : std::nullopt;
    };
    if (statement.is("ld")) return read_as(type, std::nullopt);
    if (statement.is("cvta") || statement.is("mov")) return source(1);
    if (statement.is("cvt")) {
      if (words.size() != 2 || !ptx::is_integer_type(words[0])) return std::nullopt;
      const Known value = source(1);
      const bool keeps_address = std::min(ptx::bits_of(type), ptx::bits_of(words[0])) >= 32;
      if (value && value->is_offset) return keeps_address ? value : std::nullopt;
      return read_as(words[0], read_as(type, value));
    }
    if (words.size() != (statement.has(".lo") || statement.has(".wide") ? 2 : 1)) {
      return std::nullopt;
    }

    const Known a = source(1), b = source(2);
    if (statement.is("add")) return plus(a, b);
    if (statement.is("sub")) return plus(a, times(b, Interval{-1, -1}));
    if (statement.is("mul") || statement.is("mad")) {
      const Known product =
          statement.has(".wide") ? times(read_as(type, a), read_as(type, b)) : times(a, b);
      return statement.is("mad") ? plus(product, source(3)) : product;
    }
    if (const auto bits = shift_in(b, 30); bits && statement.is("shl")) {
      return times(a, Interval{1 << *bits, 1 << *bits});
    }
    return reduced(statement.opcode, read_as(type, a), read_as(type, b));
  }

  const Intervals& intervals_;
  Threads threads_;
  int steps_ = 0;
};

Intervals::Intervals(const ptx::Function& function, const ptx::OnlySetters& only_setters)
    : function_(function), only_setters_(only_setters) {
  threads_.fill({0, ptx::most_threads_of(function) - 1});
  std::set<Index> passed;
  for (const Statement& statement : function.body) {
    // Any thread may come to a label from further down, or through a table.
    if (statement.kind == Statement::kLabel) passed.insert(statement.index);
    for (const Operand& target : statement.operands) {
      if (target.kind == Operand::kLabel &&
          (!statement.is("bra") || passed.contains(target.index))) {
        lead_to(target.index, threads_);
      }
    }
  }
}

std::optional<std::size_t> Intervals::setter_of(const Operand& operand, std::size_t reader) const {
  if (operand.kind != Operand::kRegister || !operand.text.empty() || operand.number != 0) {
    return std::nullopt;
  }
  const std::optional<std::size_t>& setter = only_setters_[operand.index];
  if (!setter || *setter >= reader) return std::nullopt;
  return function_.body[*setter].result()->parts.empty() ? setter : std::nullopt;
}

const Operand& Intervals::original_of(const Operand& copy, std::size_t reader) const {
  const Operand* operand = &copy;
  for (int steps = 0; steps < kMostSteps && operand->sign == 0; ++steps) {
    const std::optional<std::size_t> setter = setter_of(*operand, reader);
    if (!setter) break;
    const Statement& statement = function_.body[reader = *setter];
    if (!(statement.is("mov") || statement.is("cvt")) ||
        !std::ranges::all_of(statement.modifiers, can_hold_thread)) {
      break;
    }
    operand = &statement.operands.back();
  }
  return *operand;
}

// Only a test of %tid counts, since that never changes, however long ago the test was made.
Intervals::Threads Intervals::threads_for(std::size_t statement, bool guard_holds) const {
  const std::optional<Operand>& guard = function_.body[statement].guard;
  Threads threads = threads_;
  const std::optional<std::size_t> index = guard ? setter_of(*guard, statement) : std::nullopt;
  if (!index) return threads;
  const Statement& test = function_.body[*index];
  if (!test.is("setp") || test.operands.size() != 3 || test.modifiers.size() != 2 ||
      !can_hold_thread(test.modifiers[1])) {
    return threads;
  }
  const std::optional<std::size_t> axis = axis_of(original_of(test.operands[1], *index));
  const Operand& limit = test.operands[2];
  if (axis && limit.kind == Operand::kInteger && limit.number >= 0 &&
      limit.number <= ptx::kMostThreads) {
    narrow(threads.at(*axis), test.modifiers[0], limit.number, guard_holds != (guard->sign == '!'));
  }
  return threads;
}

void Intervals::lead_to(Index label, const Threads& threads) {
  Threads& all = arrivals_.try_emplace(label, threads).first->second;
  for (std::size_t axis = 0; axis < all.size(); ++axis) {
    all[axis].lowest = std::min(all[axis].lowest, threads[axis].lowest);
    all[axis].highest = std::max(all[axis].highest, threads[axis].highest);
  }
}

std::optional<Interval> Intervals::offsets_of(const Operand& base, std::size_t statement) const {
  const Known value = Evaluation(*this, threads_for(statement, true)).of(base, statement);
  return value && value->is_offset ? value : std::nullopt;
}

void Intervals::read(std::size_t index) {
  const Statement& statement = function_.body[index];
  if (statement.kind == Statement::kLabel) {
    const bool is_behind_jump =
        index != 0 && function_.body[index - 1].is("bra") && !function_.body[index - 1].guard;
    if (!is_behind_jump || !arrivals_.contains(statement.index)) lead_to(statement.index, threads_);
    threads_ = arrivals_.at(statement.index);
  } else if (statement.is("bra") && !statement.operands.empty()) {
    lead_to(statement.operands[0].index, threads_for(index, true));
    threads_ = threads_for(index, false);
  }
}

}  // namespace cuguard::twin
