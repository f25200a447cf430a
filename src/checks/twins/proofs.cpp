#include "checks/twins/proofs.hpp"

#include <cstring>

namespace cuguard::checks {
namespace {

using proof::Argument;

constexpr std::size_t kMostKnownLaunches = 256;

Argument argument_for(const proof::Input& input, const Flight& flight) {
  if (input.parameter == twin::kNone) {
    const twin::Origin& origin = flight.twin->plan.origins[input.origin];
    Argument array = origin.as_argument();
    if (origin.kind == twin::Origin::kDynamicShared) array.behind = flight.geometry.shared_bytes;
    return array;
  }
  if (input.origin != twin::kNone) {
    // No access asks for more, and blocks have at least as much.
    constexpr std::uint64_t kAlignment = 32;
    const Bound& bound = flight.bounds[input.origin];
    if (bound.low == 0 && bound.high != 0) {
      constexpr std::uint64_t kAnyDistance = std::uint64_t{1} << 62;
      return {Argument::kAddress, bound.word % kAlignment, kAlignment, kAnyDistance, kAnyDistance};
    }
    if (bound.where == Where::live && bound.word - bound.low <= bound.high - bound.low) {
      return {Argument::kAddress, bound.word % kAlignment, kAlignment, bound.word - bound.low,
              bound.high - bound.word};
    }
  }
  const std::vector<track::Parameter>& parameters = flight.twin->kernel->parameters;
  if (input.parameter >= parameters.size() ||
      input.offset + input.size > parameters[input.parameter].size) {
    return {};
  }
  Argument number{Argument::kNumber};
  std::memcpy(&number.value, &flight.arguments[parameters[input.parameter].offset + input.offset],
              input.size);
  return number;
}

}  // namespace

std::size_t Proofs::Hash::operator()(const proof::Premises& premises) const {
  const Geometry geometry = premises.geometry.value_or(Geometry());
  std::uint64_t hash = mix(geometry.grid.pack(), geometry.block.pack());
  for (const Argument& argument : premises.arguments) {
    hash = mix(hash, argument.value + argument.behind);
  }
  return hash;
}

proof::Premises Proofs::premises_of(const Flight& flight) const {
  proof::Premises premises;
  premises.arguments.reserve(prospect_.slice.inputs.size());
  if (prospect_.runs_with(flight.geometry)) premises.geometry = flight.geometry;
  for (const proof::Input& input : prospect_.slice.inputs) {
    premises.arguments.push_back(argument_for(input, flight));
  }
  return premises;
}

TwinKind Proofs::Memory::twin_after(proof::Proof proof, const twin::Prospect& prospect) {
  if (proof.doubtful.empty() && !prospect.has_other_checks) return TwinKind::none;
  if (proof.doubtful.size() == prospect.slice.goals.size()) return TwinKind::whole;
  if (!lean) lean = proof.doubtful;
  return std::ranges::includes(*lean, proof.doubtful) ? TwinKind::lean : TwinKind::whole;
}

TwinKind Proofs::twin_for(const Flight& flight) {
  if (prospect_.slice.goals.empty()) return twin_for_any_launch();
  proof::Premises premises = premises_of(flight);
  {
    const auto memory = memory_.lock();
    memory->allowance = std::min(memory->allowance + kAllowanceOfLaunch, kFirstAllowance);
    const auto known = memory->known.find(premises);
    if (known != memory->known.end()) return known->second;
    if (memory->allowance <= 0) return TwinKind::whole;
  }
  proof::Proof proof = prove(prospect_.slice, premises);
  const auto memory = memory_.lock();
  memory->allowance -= static_cast<std::int64_t>(proof.work);
  if (memory->known.size() == kMostKnownLaunches) memory->known.clear();
  return memory->known[std::move(premises)] = memory->twin_after(std::move(proof), prospect_);
}

std::optional<std::vector<std::size_t>> Proofs::doubtful_for(TwinKind kind) {
  return kind == TwinKind::lean ? memory_->lean : std::nullopt;
}

}  // namespace cuguard::checks
