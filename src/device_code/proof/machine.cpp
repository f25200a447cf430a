#include "device_code/proof/machine.hpp"

namespace cuguard::proof {
namespace {

constexpr std::size_t kMostTerms = 12;   // In a register.
constexpr std::size_t kMostClaims = 16;  // Of one answer.
constexpr Number kWideAddresses = power_of_two(62);
constexpr Number kNarrowAddresses = power_of_two(30);

bool is_impossible(const std::vector<Claim>& claims) {
  return std::ranges::any_of(claims, [](const Claim& claim) {
    return claim.form.is_constant() &&
           (claim.is_not_zero ? claim.form.constant == 0 : claim.form.constant > 0);
  });
}

}  // namespace

Machine::Machine(const Slice& slice, const Premises& premises, Knowledge& knowledge)
    : slice_(slice), premises_(premises), knowledge_(knowledge), doubts_(slice.goals.size()) {
  constexpr Number kPage = 4096;
  for (auto space = 0; space <= static_cast<int>(ptx::Space::parameter); ++space) {
    windows_.push_back(knowledge.new_address({0, kWideAddresses / kPage}) * kPage);
  }
  for (const Argument& argument : premises.arguments) inputs_.push_back(value_of(argument));
  place_threads(premises);
}

Form Machine::value_of(const Argument& argument) {
  if (argument.kind == Argument::kUnknown) return knowledge_.new_symbol();
  if (argument.kind == Argument::kNumber) return argument.value;
  const bool is_narrow = argument.kind == Argument::kNarrowAddress;
  const Number most = (is_narrow ? kNarrowAddresses : kWideAddresses) / argument.alignment;
  return knowledge_.new_address({is_narrow ? 0 : 1, most}) * argument.alignment + argument.value;
}

// Blocks come before threads, and x last, as in the sums that make an index.
void Machine::place_threads(const Premises& premises) {
  const auto place = [&](Source::Kind kind, Triple Geometry::*extents, Number most) {
    for (std::size_t axis = 3; axis-- > 0;) {
      Interval count{1, most};
      if (premises.geometry) {
        const Triple& known = *premises.geometry.*extents;
        count.lowest = count.highest = std::array{known.x, known.y, known.z}.at(axis);
      }
      places_.at(kind - Source::kThread + 1).at(axis) = knowledge_.new_symbol(count);
      places_.at(kind - Source::kThread).at(axis) = knowledge_.new_symbol({0, count.highest - 1});
    }
  };
  place(Source::kBlock, &Geometry::grid, INT32_MAX);
  place(Source::kThread, &Geometry::block, slice_.most_threads);
  lane_ = knowledge_.new_symbol({0, 31});
}

Form Machine::untyped(const Source& source, const Way& way) {
  switch (source.kind) {
    case Source::kUnknown:
      return kFar;
    case Source::kNumber:
      return 0;
    case Source::kRegister:
      return way.registers[source.index] != nullptr ? way.registers[source.index]->form : kFar;
    case Source::kInput:
      return inputs_[source.index];
    case Source::kWindow:
      return windows_[source.index];
    case Source::kLane:
      return lane_;
    default:
      return places_.at(source.kind - Source::kThread).at(source.index);
  }
}

Form Machine::typed(const Type& type, const Form& form, Way& way) {
  if (rehearsed_from && !form.terms.empty() && form.newest().symbol >= *rehearsed_from) return form;
  return Arithmetic(knowledge_, way.facts).as(type, form);
}

Form Machine::selected(const Step& step, Way& way) {
  const Claims claims = claims_of(step.sources[2], way);
  Form a = read(step.sources[0], way), b = read(step.sources[1], way);
  Facts if_a = way.facts, if_b = way.facts;
  if (!assume(claims[0], if_b)) return a;
  if (!assume(claims[1], if_a)) return b;
  return knowledge_.either(a, if_a, b, if_b);
}

Form Machine::number_from(const Step& step, Way& way) {
  if (step.operation == Step::kSelect) return selected(step, way);
  Form a = read(step.sources[0], way);
  if (step.operation == Step::kCopy) return a;
  const Form b = read(step.sources[1], way);
  return Arithmetic(knowledge_, way.facts).result_of(step, a, b);
}

Machine::Claims Machine::claims_of(const Source& source, const Way& way) {
  Claims claims;
  if (source.kind == Source::kNumber) claims.at(source.number != 0 ? 0 : 1).push_back({1});
  if (source.kind == Source::kRegister && way.registers[source.index] != nullptr) {
    claims = way.registers[source.index]->claims;
  }
  if (source.is_negated) std::swap(claims[0], claims[1]);
  return claims;
}

Machine::Claims Machine::claims_from(const Step& step, Way& way) {
  const auto& [first, second, third] = step.sources;
  if (step.operation == Step::kIsLess) {
    const Form excess = read(first, way) - read(second, way);
    return {{{{-excess}}, {{excess + 1}}}};
  }
  if (step.operation == Step::kIsEqual) {
    const Form apart = untyped(first, way) + first.number - untyped(second, way) - second.number;
    const Form difference = typed({first.type.bits, true}, apart, way);
    return {{{{difference, true}}, {{difference}, {-difference}}}};
  }
  Claims a = claims_of(first, way);
  if (step.operation == Step::kCopy) return a;
  Claims b = claims_of(second, way);
  if (is_impossible(b[0]) || is_impossible(b[1])) std::swap(a, b);
  if (step.operation == Step::kDiffer) {
    if (is_impossible(a[0])) std::swap(b[0], b[1]);
    return is_impossible(a[0]) || is_impossible(a[1]) ? b : Claims();
  }
  if (step.operation != Step::kBoth) return {};
  if (is_impossible(a[0])) return b;
  if (a[1].size() + b[1].size() <= kMostClaims) a[1].insert(a[1].end(), b[1].begin(), b[1].end());
  return {{{}, std::move(a[1])}};
}

bool Machine::assume(const Claim& claim, Facts& facts) {
  const Form& form = claim.form;
  if (form.terms.empty()) return !is_impossible({claim});
  if (rehearsed_from) {
    if (claim.is_not_zero) knowledge_.note(1 - form, facts);
    knowledge_.note(claim.is_not_zero ? form + 1 : form, facts);
    return true;
  }
  if (!claim.is_not_zero) return knowledge_.assume(form, facts);
  if (knowledge_.holds(form, facts)) return knowledge_.assume(form + 1, facts);
  return !knowledge_.holds(-form, facts) || knowledge_.assume(1 - form, facts);
}

bool Machine::assume(const std::vector<Claim>& claims, Facts& facts) {
  return std::ranges::all_of(claims, [&](const Claim& claim) { return assume(claim, facts); });
}

bool Machine::is_met(const Step& access, Way& way) {
  const Goal& goal = slice_.goals[access.result];
  const Form address = read(access.sources[0], way);
  Facts facts = way.facts;
  if (!assume(claims_of(access.sources[1], way)[1], facts)) return true;
  return address.alignment() >= goal.alignment &&
         std::ranges::any_of(goal.homes, [&](const Goal::Home& home) {
           const Argument& array = premises_.arguments[home.input];
           return array.kind >= Argument::kAddress &&
                  knowledge_.is_within(address - inputs_[home.input] - untyped(home.window, way),
                                       {-Number{array.before}, Number{array.behind} - goal.size},
                                       facts);
         });
}

void Machine::run(const Step& step, Way& way) {
  ++knowledge_.work;
  if (step.operation == Step::kAccess) {
    if (!rehearsed_from && !doubts_[step.result]) doubts_[step.result] = !is_met(step, way);
  } else if (step.bits == 1) {
    way.registers[step.result] = &contents_.emplace_back(Content{kFar, claims_from(step, way)});
  } else {
    Form form = number_from(step, way);
    if (form.terms.size() > kMostTerms) form = kFar;
    // This keeps a constant small, and gives a symbol to what is not known.
    if (form.terms.empty() && step.bits != 0) form = typed({step.bits, true}, form, way);
    way.registers[step.result] = keep(std::move(form));
  }
}

void Machine::merge(const Way& other, Way& way) {
  knowledge_.work += way.registers.size() / 32;
  for (std::size_t index = 0; index < way.registers.size(); ++index) {
    const Content*& own = way.registers[index];
    const Content* const theirs = other.registers[index];
    if (own == theirs || own == nullptr) continue;
    own = theirs != nullptr && !own->form.is_lost()
              ? keep(knowledge_.either(own->form, way.facts, theirs->form, other.facts))
              : nullptr;
  }
  way.facts = common_past(way.facts, other.facts);
}

}  // namespace cuguard::proof
