#include "checks/races/footprints.hpp"

#include "checks/sources.hpp"
#include "os/cancellation.hpp"
#include "text/bytes.hpp"

namespace cuguard::checks {

void LoadedFootprint::read(const Arguments& arguments, Given& given) const {
  const auto argument = [&](twin::Index index) {
    return index < kernel->parameters.size() ? bytes_of(arguments, index, kernel->parameters[index])
                                             : "";
  };
  given.pointers.clear();
  for (const twin::Origin& origin : origins) {
    const std::string_view bytes =
        origin.kind == twin::Origin::kParameter ? argument(origin.parameter) : "";
    given.pointers.push_back(read_at<std::uint64_t>(bytes, origin.offset).value_or(0));
  }
  given.switches = 0;
  for (std::size_t index = 0; index < switches.size(); ++index) {
    const twin::Switch& each = switches[index];
    if (each.holds_for(argument(each.parameter))) given.switches |= std::uint64_t{1} << index;
  }
}

LoadedFootprint Footprints::read(const track::Kernel& kernel, std::uint64_t handle) {
  LoadedFootprint loaded{{}, &kernel, ++serials_};
  driver::Code& code = state_.driver.code();
  const std::optional<driver::KernelTraits> traits = code.traits_of(handle);
  std::shared_ptr<Source> source;
  if (traits) std::tie(loaded.code, source) = state_.sources->find(traits->code);
  try {
    if (!source) throw Error("it has no PTX");
    twin::Footprint found = twin::footprint_of(source->units_for(*traits), kernel.symbol);
    require_parameters(found.origins, kernel);
    static_cast<twin::Footprint&>(loaded) = std::move(found);
  } catch (const Error&) {
    // Nothing is known of it, so it may raise a flag through any pointer that it is given.
    for (twin::Index index = 0; index < kernel.parameters.size(); ++index) {
      if (!kernel.parameters[index].is_pointer) continue;
      loaded.uses.push_back(
          {{static_cast<twin::Index>(loaded.origins.size())}, Action::flags, true});
      loaded.origins.push_back({.kind = twin::Origin::kParameter, .parameter = index});
    }
    return loaded;
  }
  loaded.has_ptx = true;
  for (const twin::Origin& origin : loaded.origins) {
    loaded.variables.push_back(variable_of(origin, *traits, code));
  }
  return loaded;
}

const LoadedFootprint* Footprints::look_up(ContextId context, std::uint64_t handle) {
  if (const auto known = known_.lock(); known->contains({context, handle})) {
    return known->at({context, handle}).get();
  }
  const track::Kernel* kernel = state_.kernels.find(handle);
  if (kernel == nullptr) return nullptr;
  const NoCancellation no_cancellation;
  const std::lock_guard lock(state_.sources->reading);
  const driver::ContextScope scope(state_.driver, context);
  auto loaded = std::make_unique<const LoadedFootprint>(read(*kernel, handle));
  return known_->try_emplace({context, handle}, std::move(loaded)).first->second.get();
}

std::optional<std::pair<std::string, Range>> Footprints::variable_at(std::uint64_t address) {
  for (const auto known = known_.lock(); const auto& [key, footprint] : *known) {
    for (std::size_t index = 0; index < footprint->variables.size(); ++index) {
      const Range& bytes = footprint->variables[index];
      if (address - bytes.address < bytes.size) return {{footprint->origins[index].symbol, bytes}};
    }
  }
  return std::nullopt;
}

void Footprints::drop_code(std::uint64_t code) {
  // One whose source was not found may be a library's, under a module that nobody has named.
  erase_if(*known_.lock(),
           [&](const auto& each) { return each.second->code == code || !each.second->has_ptx; });
  generation_.advance();
}

void Footprints::drop_context(ContextId context) {
  erase_if(*known_.lock(), [&](const auto& each) { return each.first.first == context; });
  generation_.advance();
}

}  // namespace cuguard::checks
