#include "device_code/twin/needs.hpp"

#include <utility>

#include "device_code/twin/slicer.hpp"

namespace cuguard::twin {
namespace {

using ptx::Operand;
using ptx::Space;

class NeedFinder {
 public:
  NeedFinder(const Instance& instance, Tracer& tracer, const Wishes& wishes)
      : instance_(instance), tracer_(tracer), wishes_(wishes) {}

  Needs find() && {
    const Routine& routine = *instance_.routine;
    for (std::size_t index = 0; index < routine.body.size(); ++index) {
      for (const Access& access : accesses_of(routine, routine.body[index])) {
        add({index, access, {}});
      }
    }
    if (routine.is_kernel && wishes_.doubtful) {
      keep_only(*wishes_.doubtful, [](const Doubt& doubt) { return doubt.base.has_origin(); });
    } else {
      keep_only(doubtful_in_any_launch(),
                [&](const Doubt& doubt) { return has_size_in_code(doubt); });
    }
    return std::move(needs_);
  }

 private:
  [[nodiscard]] const Origin& origin_at(Index index) const { return tracer_.origins()[index]; }

  [[nodiscard]] bool has_size_in_code(const Doubt& doubt) const {
    return doubt.base.origins.size() == 1 &&
           origin_at(doubt.base.origins[0]).as_argument().behind != 0;
  }

  template <class Test>
  void keep_only(const std::vector<std::size_t>& doubtful, Test was_a_goal) {
    std::erase_if(needs_.bounds, [&](const Doubt& doubt) {
      return was_a_goal(doubt) && !std::ranges::binary_search(doubtful, doubt.statement);
    });
  }

  std::vector<std::size_t> doubtful_in_any_launch() {
    std::vector<Doubt> doubts = needs_.bounds;
    std::erase_if(doubts, [&](const Doubt& doubt) { return !has_size_in_code(doubt); });
    if (doubts.empty()) return {};
    const proof::Slice slice = slice_of(instance_, tracer_, doubts);
    proof::Premises premises;
    for (const proof::Input& input : slice.inputs) {
      premises.arguments.push_back(input.origin != kNone ? origin_at(input.origin).as_argument()
                                                         : proof::Argument());
    }
    return prove(slice, premises).doubtful;
  }

  // Most accesses of a frame are, and so need no proof.
  [[nodiscard]] bool is_at_a_fixed_place_inside(const Doubt& doubt) const {
    const Access& access = doubt.access;
    if (!has_size_in_code(doubt) || !doubt.base.exact || access.step != nullptr) return false;
    const Origin& origin = origin_at(doubt.base.origins[0]);
    const std::int64_t first = *doubt.base.exact + access.address->number + access.shift;
    return first >= 0 && first + access.size <= origin.size &&
           (first | origin.alignment) % access.alignment == 0;
  }

  // Returns false if there is nothing to hold the address against.
  bool find_origins(Doubt& doubt) {
    Value& value = doubt.base = tracer_.value_of(instance_, *doubt.access.address);
    const Space space = doubt.access.space;
    bool is_known = value.has_origin();
    for (auto origin = value.origins.begin(); origin != value.origins.end();) {
      is_known = is_known && origin_at(*origin).kind != Origin::kArguments;
      origin = can_be_in(space, origin_at(*origin)) ? origin + 1 : value.origins.erase(origin);
    }
    if (is_known && value.has_origin()) return true;
    value = Value::opaque();
    return wishes_.checks_loaded_pointers && (space == Space::generic || space == Space::global);
  }

  [[nodiscard]] bool may_be_unwritten(const Doubt& doubt) const {
    const auto is_variable = [&](Index each) { return origin_at(each).kind == Origin::kVariable; };
    return doubt.access.reads_contents && doubt.access.step == nullptr &&
           doubt.access.space != Space::local &&
           !(doubt.base.has_origin() && std::ranges::all_of(doubt.base.origins, is_variable));
  }

  void add(Doubt doubt) {
    Access& access = doubt.access;
    const Operand& base = access.address->parts[0];
    // A name in a generic access stands for another address than elsewhere.
    const bool is_named = base.kind == Operand::kSymbol || base.kind == Operand::kVariable;
    if ((base.kind != Operand::kRegister && (!is_named || access.space == Space::generic)) ||
        !is_near(access.address->number)) {
      return;
    }
    if (const auto step = access.step != nullptr
                              ? tracer_.value_of(instance_, *access.step).as_constant()
                              : std::nullopt) {
      access.shift += *step * static_cast<std::int64_t>(std::exchange(access.scale, 0));
      access.step = nullptr;
      access.reads_contents = false;
    }
    const bool has_bounds = find_origins(doubt);
    if (wishes_.checks_contents && may_be_unwritten(doubt)) needs_.contents.push_back(doubt);
    if (has_bounds && !is_at_a_fixed_place_inside(doubt)) needs_.bounds.push_back(doubt);
  }

  const Instance& instance_;
  Tracer& tracer_;
  const Wishes& wishes_;
  Needs needs_;
};

}  // namespace

Needs needs_of(const Instance& instance, Tracer& tracer, const Wishes& wishes) {
  return NeedFinder(instance, tracer, wishes).find();
}

std::span<const Doubt> take_doubts(std::span<const Doubt>& doubts, std::size_t statement) {
  std::size_t count = 0;
  while (count < doubts.size() && doubts[count].statement == statement) ++count;
  return std::exchange(doubts, doubts.subspan(count)).first(count);
}

}  // namespace cuguard::twin
