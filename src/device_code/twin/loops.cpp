#include "device_code/twin/loops.hpp"

#include <bit>

#include "device_code/twin/tests.hpp"

namespace cuguard::twin {
namespace {

using ptx::Operand;
using ptx::Statement;

constexpr std::size_t kLongestLoop = 1000;

// How a value changes from turn to turn.
struct Course {
  enum Kind : std::uint8_t { kFixed, kLinear, kOther };

  Kind kind = kFixed;
  // If it is what this register held at the top of the turn, plus something fixed; and that, if
  // known.
  Index start = kNone;
  std::optional<std::int64_t> ahead = {};
};

class LoopReader {
 public:
  LoopReader(const Routine& routine, const Guards& guards, std::size_t branch)
      : routine_(routine), guards_(guards), first_(guards.block_starts[branch]), branch_(branch) {}

  std::optional<Loop> read() {
    Loop loop{first_, branch_, {}, {}, {}, {}, 0, false};
    for (auto guard = guards_.by_slot.lower_bound({first_});
         guard != guards_.by_slot.end() && guard->first.position <= branch_; ++guard) {
      loop.tests.insert(loop.tests.end(), guard->second.tests.begin(), guard->second.tests.end());
    }
    const auto body = std::span(routine_.body).subspan(first_, branch_ - first_);
    if (loop.tests.empty() || body.size() > kLongestLoop ||
        !std::ranges::all_of(body, may_be_copied)) {
      return std::nullopt;
    }
    // First as if every register were a stepper, to see which are.
    trace();
    steps_ = find_steps();
    trace();
    for (const auto& [reg, step] : *steps_) loop.steppers.push_back(reg);
    // A turn in the middle may make an access that the first and the last leave out.
    for (Test& test : loop.tests) {
      if (test.guard != nullptr && course_of({test.guard, test.statement}).kind != Course::kFixed) {
        test.guard = nullptr;
      }
    }
    const bool is_steady = std::ranges::all_of(loop.tests, [&](const Test& test) {
      return !test.is_of_contents && test.value.origins.size() == 1 &&
             test.access.length == nullptr && test.access.ignored == nullptr &&
             course_of(test.subscript ? test.subscript->index : test.base).kind != Course::kOther &&
             course_of(test.base).kind != Course::kOther;
    });
    return is_steady && read_exit(loop) ? std::optional(std::move(loop)) : std::nullopt;
  }

 private:
  // The threads of a warp may take different copies.
  static bool may_be_copied(const Statement& statement) {
    return statement.kind == Statement::kInstruction && !statement.has(".sync") &&
           !statement.has(".aligned") && !statement.is("activemask") && !statement.is("shfl") &&
           !statement.is("vote");
  }

  [[nodiscard]] Course course_of(const Reading& reading) const {
    const Operand& operand = *reading.operand;
    if (!operand.parts.empty() || operand.sign == '-') return {Course::kOther};
    if (operand.kind != Operand::kRegister) return {};
    if (const auto setter = guards_.setter_of(operand.index, reading.statement)) {
      return courses_[*setter - first_];
    }
    if (!guards_.setter_of(operand.index, branch_)) return {};
    if (steps_ && !steps_->contains(operand.index)) return {Course::kOther};
    return {Course::kLinear, operand.index, 0};
  }

  [[nodiscard]] Course course_of(std::size_t index) const {
    const Statement& statement = routine_.body[index];
    if (!guards_.can_move[index] || statement.result()->kind != Operand::kRegister) {
      return {Course::kOther};
    }
    if (statement.is("ld")) {
      const auto& address = statement.operands.back().parts;
      const bool is_argument = statement.space() == ptx::Space::parameter && !address.empty();
      return {is_argument ? Course::kFixed : Course::kOther};
    }
    std::vector<std::pair<std::size_t, Course>>
        moving;  // With the place of each among the operands.
    for (std::size_t i = 1; i < statement.operands.size(); ++i) {
      const Course course = course_of({&statement.operands[i], index});
      if (course.kind == Course::kOther) return course;
      if (course.kind == Course::kLinear) moving.emplace_back(i, course);
    }
    if (moving.empty()) return {};
    if (statement.has(".hi") || statement.has(".sat")) return {Course::kOther};
    if (statement.is("mov")) return moving[0].second;
    if (statement.is("add") && moving.size() == 1 && statement.operands.size() == 3) {
      Course course = moving[0].second;
      const Operand& other = statement.operands[3 - moving[0].first];
      const bool is_small = other.kind == Operand::kInteger &&
                            other.number == static_cast<std::int32_t>(other.number);
      course.ahead =
          course.ahead && is_small ? std::optional(*course.ahead + other.number) : std::nullopt;
      return course;
    }
    const bool has_two_factors = moving.size() > 1 && moving[1].first == 2;
    const bool is_wide = std::ranges::all_of(
        statement.modifiers, [](std::string_view type) { return ptx::bits_of(type) >= 32; });
    const bool is_linear = statement.is("add") || statement.is("sub") || statement.is("cvta") ||
                           (statement.is("cvt") && is_wide) ||
                           ((statement.is("mul") || statement.is("mad")) && !has_two_factors) ||
                           (statement.is("shl") && moving.back().first == 1);
    return {is_linear ? Course::kLinear : Course::kOther};
  }

  void trace() {
    courses_.clear();
    for (std::size_t index = first_; index < branch_; ++index) courses_.push_back(course_of(index));
  }

  using Steps = std::map<Index, std::optional<std::int64_t>>;

  [[nodiscard]] Steps find_steps() const {
    Steps steps;
    for (std::size_t index = first_; index < branch_; ++index) {
      const Course& course = courses_[index - first_];
      if (course.start != kNone && guards_.setter_of(course.start, branch_) == index &&
          routine_.registers[course.start].bits >= 32) {
        steps[course.start] = course.ahead;
      }
    }
    return steps;
  }

  bool read_exit(Loop& loop) const {
    const Operand& goes_on = *routine_.body[branch_].guard;
    const std::optional<std::size_t> index = guards_.setter_of(goes_on.index, branch_);
    if (!index || !guards_.can_move[*index]) return false;
    const Statement& test = routine_.body[*index];
    if (!test.is("setp") || test.operands.size() != 3 ||
        test.result()->kind != Operand::kRegister) {
      return false;
    }
    loop.counter = {&test.operands[1], *index};
    loop.bound = {&test.operands[2], *index};
    if (course_of(loop.counter).kind == Course::kFixed) std::swap(loop.counter, loop.bound);
    const Index stepper = course_of(loop.counter).start;
    if (stepper == kNone || course_of(loop.bound).kind != Course::kFixed) return false;
    loop.step = steps_->at(stepper).value_or(0);
    const bool holds_at_bound =
        test.has(".eq") || test.has(".le") || test.has(".ge") || test.has(".ls") || test.has(".hs");
    loop.is_inclusive = holds_at_bound != (goes_on.sign == '!');
    // Any other step would take a division, which costs more than the tests of a short loop.
    return std::has_single_bit(static_cast<std::uint64_t>(std::abs(loop.step)));
  }

  const Routine& routine_;
  const Guards& guards_;
  std::size_t first_;
  std::size_t branch_;
  std::vector<Course> courses_;  // Of each statement's result.
  std::optional<Steps> steps_;
};

// The number of turns after the first. For a loop that counts away from its bound it is huge.
std::string further_turns(Printer& printer, const Loop& loop, unsigned bits) {
  const auto typed = [&](std::string_view opcode) { return fmt::format("{}{}", opcode, bits); };
  std::string from = printer.operand(loop.counter, loop.first);
  std::string to = printer.operand(loop.bound, loop.first);
  if (loop.step < 0) std::swap(from, to);
  const std::uint64_t size = std::abs(loop.step);
  std::string turns = printer.compute(bits, typed("sub.s"), to, from);
  turns = printer.compute(bits, typed("add.s"), turns, loop.is_inclusive ? size : size - 1);
  turns = printer.compute(bits, typed("shr.u"), turns, std::countr_zero(size));
  const std::string goes_on =
      printer.operand({&*printer.routine().body[loop.branch].guard, loop.branch}, loop.first);
  return printer.compute(bits, typed("selp.b"), turns, 0,
                         printer.compute(1, "and.pred", goes_on, goes_on));
}

}  // namespace

std::map<std::size_t, Loop> find_loops(const Routine& routine, const Guards& guards) {
  std::map<std::size_t, Loop> loops;
  for (std::size_t index = 0; index < routine.body.size(); ++index) {
    const Statement& branch = routine.body[index];
    const std::size_t first = guards.block_starts[index];
    if (!branch.is("bra") || !branch.guard || branch.operands.size() != 1 || first == 0) continue;
    const Statement& label = routine.body[first - 1];
    if (label.kind != Statement::kLabel || branch.operands[0].kind != Operand::kLabel ||
        branch.operands[0].index != label.index) {
      continue;
    }
    if (auto loop = LoopReader(routine, guards, index).read()) {
      loops.emplace(first, *std::move(loop));
    }
  }
  return loops;
}

std::string print_forecast(Printer& printer, const Loop& loop) {
  const auto& registers = printer.routine().registers;
  const unsigned turn_bits = registers[loop.counter.operand->index].bits;
  printer.rehearse({});
  const std::string turns = further_turns(printer, loop, turn_bits);
  std::string may_fail = print_conditions(printer, loop.tests, loop.first, "");

  std::map<Index, std::string> second;
  std::map<Index, std::string> last;
  for (const Index stepper : loop.steppers) {
    const unsigned bits = registers[stepper].bits;
    const Operand operand{.kind = Operand::kRegister, .index = stepper};
    const std::string start = printer.operand({&operand, loop.first}, loop.first);
    second[stepper] = printer.operand({&operand, loop.branch}, loop.first);
    const std::string step =
        printer.compute(bits, fmt::format("sub.s{}", bits), second[stepper], start);
    const std::string count =
        printer.compute(bits, fmt::format("cvt.u{}.u{}", bits, turn_bits), turns);
    last[stepper] = printer.compute(bits, fmt::format("mad.lo.s{}", bits), count, step, start);
  }
  printer.rehearse(last);
  may_fail = print_conditions(printer, loop.tests, loop.first, may_fail);

  // Two aligned addresses in a row show that the step is aligned too.
  std::vector<Test> doubtful = loop.tests;
  std::erase_if(doubtful, [&](const Test& test) {
    return is_aligned_like_origins(test, printer.workshop().plan);
  });
  printer.rehearse(second);
  may_fail = print_conditions(printer, doubtful, loop.first, may_fail);
  printer.end_rehearsal();
  return may_fail;
}

}  // namespace cuguard::twin
