#include "device_code/twin/guards.hpp"

#include <array>

#include "device_code/twin/sums.hpp"

namespace cuguard::twin {
namespace {

using ptx::Operand;
using ptx::Space;
using ptx::Statement;

// What has moved up stays in registers until it is used.
constexpr std::size_t kMostTestsInGuard = 4;
constexpr std::size_t kFarthestMove = 200;  // In statements.
// For a test of contents, which has a guard to itself. An instruction has at most one.
constexpr unsigned kLastLevel = UINT32_MAX;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Behind a barrier, checks would only keep registers longer.
bool ends_block(const Statement& statement) {
  return statement.kind == Statement::kLabel ||
         is_among(statement.opcode,
                  {"bra", "brx", "call", "ret", "exit", "trap", "bar", "barrier", ".pragma"});
}

// Whether a load after it may see what one before it would not.
bool orders_memory(const Statement& statement) {
  if (is_plain_load(statement)) return false;
  return is_among(statement.opcode,
                  {"membar", "fence", "cp", "griddepcontrol", "wgmma", "tcgen05"}) ||
         std::ranges::any_of(statement.operands,
                             [](const Operand& each) { return each.kind == Operand::kAddress; });
}

bool is_integer_arithmetic(const Statement& statement) {
  const auto is_steady = [](const Operand& operand) {
    return operand.kind != Operand::kText ||
           is_among(operand.text.substr(0, operand.text.find('.')),
                    {"%tid", "%ntid", "%ctaid", "%nctaid", "%laneid"});
  };
  // Moving a product away from its sum would change how they are rounded.
  const auto is_for_integers = [](std::string_view word) {
    return !word.starts_with(".f") && !word.starts_with(".bf") && word != ".cc";
  };
  return is_among(statement.opcode,
                  {"mov", "cvta", "cvt",  "add", "sub", "mul",   "mad", "shl", "shr",
                   "and", "or",   "xor",  "not", "neg", "abs",   "min", "max", "div",
                   "rem", "selp", "setp", "bfe", "bfi", "mul24", "prmt"}) &&
         std::ranges::all_of(statement.modifiers, is_for_integers) &&
         std::ranges::all_of(statement.operands, is_steady);
}

class Placer {
 public:
  Placer(const Instance& instance, Tracer& tracer, const Needs& needs, Plan& plan)
      : instance_(instance),
        routine_(*instance.routine),
        tracer_(tracer),
        bounds_(needs.bounds),
        contents_(needs.contents),
        plan_(plan),
        only_setters_(ptx::only_setters_in(routine_)),
        sums_(routine_, only_setters_),
        ready_(routine_.body.size()) {
    guards_.is_moved.resize(routine_.body.size());
    guards_.setters.resize(routine_.registers.size());
  }

  Guards place() && {
    for (std::size_t index = 0; index < routine_.body.size(); ++index) read(index);
    for (const auto& [statement, slot] : moves_) {
      guards_.by_slot[slot].moved.push_back(statement);
      guards_.is_moved[statement] = true;
    }
    for (auto& [slot, guard] : guards_.by_slot) {
      for (Test& test : guard.tests) add_sites(test);
    }
    return std::move(guards_);
  }

 private:
  // What an operand holds: the same in two tests only if its value is.
  using Identity = std::tuple<int, char, Index, std::size_t, std::string_view, std::int64_t>;
  using Key = std::tuple<Sum::Terms, std::array<Identity, 4>, Space, std::uint64_t, unsigned>;

  // A test that later accesses of the basic block may join.
  struct OpenTest {
    Slot slot;
    std::size_t number;
    std::uint64_t constant;  // Of its base.
  };

  void read(std::size_t index) {
    const Statement& statement = routine_.body[index];
    guards_.block_starts.push_back(start_);
    Slot ready{start_};
    for (const Doubt& doubt : take_doubts(contents_, index)) check_contents(test_for(doubt));
    for (const Doubt& doubt : take_doubts(bounds_, index)) {
      const Slot slot = check(test_for(doubt));
      ready = std::max(ready, {slot.position, slot.level + 1});
    }
    ready_[index] = {index + 1};
    guards_.can_move.push_back(can_move(statement));
    if (guards_.can_move.back()) {
      if (statement.is("ld") && statement.space() != Space::parameter) {
        ready = std::max(ready, {settled_});
      }
      for (const Operand& operand : std::span(statement.operands).subspan(1)) {
        ready = std::max(ready, ready_for({&operand, index}));
      }
      ready_[index] = std::min(ready, ready_[index]);
    }
    if (const Operand* result = statement.result()) {
      result->for_each_register([&](Index reg) { guards_.setters[reg].push_back(index); });
    }
    sums_.read(index);
    if (orders_memory(statement)) settled_ = index + 1;
    // Nothing may come between a call and the loads of its result.
    if (ends_block(statement) || (start_ == index && index != 0 && reads_result(statement))) {
      start_ = index + 1;
      open_tests_.clear();
      sums_.end_block();
    }
  }

  [[nodiscard]] bool reads_result(const Statement& statement) const {
    if (!statement.is("ld") || statement.space() != Space::parameter ||
        statement.operands.empty()) {
      return false;
    }
    const auto& parts = statement.operands.back().parts;
    return parts.empty() || parts[0].kind != Operand::kVariable ||
           parts[0].index >= routine_.results + routine_.parameters;
  }

  [[nodiscard]] bool can_move(const Statement& statement) const {
    if (statement.result() == nullptr || statement.guard) return false;
    bool has_usual_results = true;
    for (const Operand& part : statement.result()->parts) has_usual_results &= part.text.empty();
    statement.result()->for_each_register([&](Index reg) {
      const unsigned bits = routine_.registers[reg].bits;
      has_usual_results &= bits == 1 || bits == 16 || bits == 32 || bits == 64;
    });
    return has_usual_results && (is_integer_arithmetic(statement) ||
                                 (is_plain_load(statement) && !reads_result(statement)));
  }

  [[nodiscard]] Slot ready_for(const Reading& reading) const {
    Slot ready{start_};
    if (reading.operand == nullptr) return ready;
    reading.operand->for_each_register([&](Index reg) {
      if (const auto setter = guards_.setter_of(reg, reading.statement)) {
        ready = std::max(ready, ready_[*setter]);
      }
    });
    return ready;
  }

  // Makes sure that all that the reading depends on has run by then.
  void move_up(const Reading& reading, Slot slot) {
    std::vector<Reading> open{reading};
    while (!open.empty()) {
      const auto [operand, statement] = open.back();
      open.pop_back();
      if (operand == nullptr) continue;
      operand->for_each_register([&, reader = statement](Index reg) {
        const auto setter = guards_.setter_of(reg, reader);
        if (!setter || *setter < slot.position) return;
        const auto [move, is_new] = moves_.try_emplace(*setter, slot);
        if (!is_new && move->second <= slot) return;
        move->second = slot;
        for (const Operand& source : std::span(routine_.body[*setter].operands).subspan(1)) {
          open.push_back({&source, *setter});
        }
      });
    }
  }

  // The instruction of this block that has set the operand, if its sources still hold what they
  // did.
  [[nodiscard]] const Statement* source_of(const Reading& reading, std::string_view opcode,
                                           std::size_t now) const {
    if (reading.operand->kind != Operand::kRegister) return nullptr;
    const auto setter = guards_.setter_of(reading.operand->index, reading.statement);
    if (!setter || !guards_.can_move[*setter]) return nullptr;
    const Statement& source = routine_.body[*setter];
    bool holds = source.is(opcode) && source.operands.size() == 3;
    for (const Operand& operand : std::span(source.operands).subspan(1)) {
      operand.for_each_register([&](Index reg) {
        holds &= guards_.setter_of(reg, *setter) == guards_.setter_of(reg, now);
      });
    }
    return holds ? &source : nullptr;
  }

  void find_subscript(Test& test) {
    const Statement* sum = source_of(test.base, "add", test.statement);
    if (sum == nullptr || test.access.step != nullptr || test.value.origins.size() != 1 ||
        plan_.origins[test.value.origins[0]].is_relative()) {
      return;
    }
    const Value start = tracer_.value_of(instance_, sum->operands[1]);
    const Statement* product =
        source_of({&sum->operands[2], test.statement}, "mul", test.statement);
    if (!start.exact || start.origins != test.value.origins || product == nullptr ||
        !product->has(".wide")) {
      return;
    }
    const Operand& scale = product->operands[2];
    if (scale.kind != Operand::kInteger || scale.number <= 0 || !is_near(scale.number)) return;
    test.base = {&sum->operands[1], test.statement};
    test.subscript = {
        {&product->operands[1], test.statement}, scale.number, *start.exact, product->has(".s32")};
  }

  [[nodiscard]] std::array<Reading, 6> inputs_of(const Test& test) const {
    return {{test.base,
             test.subscript ? test.subscript->index : Reading{},
             {test.guard, test.statement},
             {test.access.step, test.statement},
             {test.access.length, test.statement},
             {test.access.ignored, test.statement}}};
  }

  [[nodiscard]] Key key_of(const Test& test, const Sum& base) const {
    std::array<Identity, 4> identities;
    const std::array<Reading, 6> inputs = inputs_of(test);
    std::transform(inputs.begin() + 2, inputs.end(), identities.begin(),
                   [&](const Reading& reading) {
                     if (reading.operand == nullptr) return Identity();
                     const Operand& operand = *reading.operand;
                     const auto setter = operand.kind == Operand::kRegister
                                             ? guards_.setter_of(operand.index, reading.statement)
                                             : std::nullopt;
                     return Identity(operand.kind + 1, operand.sign, operand.index,
                                     setter.value_or(SIZE_MAX), operand.text, operand.number);
                   });
    return {base.terms, identities, test.access.space, test.access.scale, test.access.lanes};
  }

  [[nodiscard]] Test test_for(const Doubt& doubt) const {
    const auto& [index, access, value] = doubt;
    const std::int64_t first = access.address->number + access.shift;
    const auto& guard = routine_.body[index].guard;
    return {.access = access,
            .statement = index,
            .base = {access.address->parts.data(), index},
            .first = first,
            .end = first + static_cast<std::int64_t>(access.size),
            .alignment = access.alignment,
            .aligned = first,
            .value = value,
            .guard = guard ? &*guard : nullptr};
  }

  // Returns the slot of the guard that checks it.
  Slot check(Test test) {
    const Access& access = test.access;
    const Sum sum = sums_.of(*test.base.operand);
    const Key key = key_of(test, sum);
    if (const auto open = open_tests_.find(key); open != open_tests_.end()) {
      const auto [slot, number, constant] = open->second;
      const std::uint64_t apart = sum.constant - constant;
      const bool is_narrow = access.space == Space::shared || access.space == Space::local;
      const std::int64_t distance =
          is_narrow ? static_cast<std::int32_t>(apart) : static_cast<std::int64_t>(apart);
      if (is_near(distance) && join(guards_.by_slot[slot].tests[number], test, distance)) {
        return slot;
      }
    }
    find_subscript(test);
    const Slot slot = slot_for(test);
    for (const Reading& input : inputs_of(test)) move_up(input, slot);
    open_tests_[key] = {slot, guards_.by_slot[slot].tests.size(), sum.constant};
    add(test, slot);
    return slot;
  }

  // Right before the access, since the block may have written the memory.
  void check_contents(Test test) {
    test.is_of_contents = true;
    add(test, {test.statement, kLastLevel});
  }

  [[nodiscard]] Slot slot_for(const Test& test) const {
    Slot earliest;
    for (const Reading& input : inputs_of(test)) earliest = std::max(earliest, ready_for(input));
    const Slot farthest{test.statement - std::min(test.statement, kFarthestMove)};
    bool is_near_enough = earliest >= farthest;
    for (auto guard = guards_.by_slot.lower_bound(std::max(earliest, farthest));
         guard != guards_.by_slot.end(); ++guard) {
      if (guard->first.level == kLastLevel) continue;
      if (guard->second.tests.size() < kMostTestsInGuard) return guard->first;
      is_near_enough = false;
    }
    return is_near_enough ? earliest : std::max(earliest, {test.statement});
  }

  // Until the test is complete, a member's offset is from the base.
  void add_member(Index check, const Test& test) {
    const Access& access = test.access;
    plan_.checks[check].members.push_back({static_cast<std::uint64_t>(test.first), access.size,
                                           access.alignment, access.kind, access.is_float,
                                           static_cast<Index>(test.statement)});
  }

  void add(Test test, Slot slot) {
    test.check = plan_.checks.size();
    plan_.checks.push_back({test.access.space, test.is_of_contents});
    add_member(test.check, test);
    guards_.by_slot[slot].tests.push_back(test);
  }

  // For a test whose base is that far from the group's. One test of alignment must do for both.
  bool join(Test& group, Test test, std::int64_t distance) {
    for (std::int64_t* offset : {&test.first, &test.end, &test.aligned}) *offset += distance;
    const auto weaker = static_cast<std::int64_t>(std::min(group.alignment, test.alignment));
    if ((group.aligned - test.aligned) % weaker != 0) return false;
    if (test.alignment > group.alignment) {
      group.alignment = test.alignment;
      group.aligned = test.aligned;
    }
    group.first = std::min(group.first, test.first);
    group.end = std::max(group.end, test.end);
    add_member(group.check, test);
    return true;
  }

  void add_sites(Test& test) {
    for (Member& member : plan_.checks[test.check].members) member.offset -= test.first;
    test.site = plan_.sites.size();
    if (test.is_of_contents || !test.value.has_origin()) {
      const auto& origins = test.value.origins;
      plan_.sites.push_back({test.check, origins.size() == 1 ? origins[0] : kNone});
      return;
    }
    for (const Index origin : test.value.origins) plan_.sites.push_back({test.check, origin});
  }

  const Instance& instance_;
  const Routine& routine_;
  Tracer& tracer_;
  std::span<const Doubt> bounds_;  // Those of the statements that are still to be read.
  std::span<const Doubt> contents_;
  Plan& plan_;
  Guards guards_;
  ptx::OnlySetters only_setters_;
  Sums sums_;
  std::vector<Slot> ready_;  // By statement: the earliest that its results can be had.
  std::map<std::size_t, Slot> moves_;

  // Of the basic block that is being read.
  std::size_t start_ = 0;
  std::size_t settled_ = 0;  // No load may move to before this.
  std::map<Key, OpenTest> open_tests_;
};

}  // namespace

std::optional<std::size_t> Guards::setter_of(Index reg, std::size_t statement) const {
  const auto after = std::ranges::lower_bound(setters[reg], statement);
  if (after == setters[reg].begin() || *(after - 1) < block_starts[statement]) return std::nullopt;
  return *(after - 1);
}

Guards place_guards(const Instance& instance, Tracer& tracer, const Needs& needs, Plan& plan) {
  return Placer(instance, tracer, needs, plan).place();
}

}  // namespace cuguard::twin
