#include "device_code/twin/footprint.hpp"

#include <set>
#include <utility>

#include "device_code/twin/accesses.hpp"
#include "device_code/twin/tracer.hpp"
#include "text/strings.hpp"

namespace cuguard::twin {
namespace {

// By statement: whether it lies between a label and a later branch to that.
std::vector<bool> repeated_in(const Routine& routine) {
  const ptx::Targets targets = targets_in(routine);
  std::vector<bool> is_repeated(targets.size());
  std::size_t first = targets.size();
  for (std::size_t index = targets.size(); index-- != 0;) {
    first = std::min(first, targets[index].value_or(first));
    is_repeated[index] = first <= index;
  }
  return is_repeated;
}

bool is_fence_for_other_kernels(const ptx::Statement& statement) {
  return (statement.is("membar") || statement.is("fence")) &&
         (statement.has(".gl") || statement.has(".gpu") || statement.has(".sys"));
}

class Surveyor {
 public:
  explicit Surveyor(std::span<const ptx::Unit* const> units) : program_(units) {}

  Footprint survey(std::string_view kernel) && {
    const Routine& routine = program_.kernel(kernel);
    visit(tracer_.trace_kernel(routine), false);
    add_conditions(routine);
    const std::vector<Footprint::Use> all = footprint_.uses;
    std::erase_if(footprint_.uses, [&](Footprint::Use use) {
      return std::exchange(use.action, Action::writes) == Action::reads &&
             std::ranges::count(all, use) != 0;
    });
    keep_used_origins();
    return std::move(footprint_);
  }

 private:
  // What a called function does counts as done at the kernel's start.
  void add_conditions(const Routine& kernel) {
    const Switches switches(kernel);
    for (const Switch& each : switches.all) {
      const std::size_t index = &each - switches.all.data();
      const std::uint64_t bit = std::uint64_t{1} << footprint_.switches.size();
      bool matters = false;
      for (const bool holds : {false, true}) {
        const std::vector<bool> is_reachable = switches.reachable_if(index, holds);
        for (const auto& [use, places] : places_) {
          if (std::ranges::any_of(places, [&](std::size_t at) { return is_reachable[at]; })) {
            continue;
          }
          (holds ? footprint_.uses[use].excludes : footprint_.uses[use].needs) |= bit;
          matters = true;
        }
      }
      if (matters) footprint_.switches.push_back(each);
    }
  }

  void keep_used_origins() {
    std::map<Index, Index> kept;
    for (Footprint::Use& use : footprint_.uses) {
      for (Index& origin : use.origins) {
        const auto [entry, is_new] = kept.try_emplace(origin, kept.size());
        if (is_new) footprint_.origins.push_back(origins_[origin]);
        origin = entry->second;
      }
    }
  }

  void visit(const Instance& instance, bool is_called_in_a_loop) {
    if (!visited_.emplace(&instance, is_called_in_a_loop).second) return;
    const Routine& routine = *instance.routine;
    const std::vector<bool> is_repeated = repeated_in(routine);
    const ptx::OnlySetters setters = only_setters_in(routine);
    // An atomic that counts, or that retries its own update, waits for nothing.
    const auto only_asks = [&](const ptx::Statement& atomic) {
      if (atomic.operands.size() < 3 || atomic.has(".exch")) return true;
      const ptx::Operand& given = atomic.operands[2];
      const auto constant = tracer_.value_of(instance, given).as_constant();
      if (!atomic.has(".cas")) return constant == 0;
      const auto setter =
          given.kind == ptx::Operand::kRegister ? setters[given.index] : std::nullopt;
      return constant || (setter && !is_repeated[*setter]);
    };

    for (std::size_t index = 0; index < routine.body.size(); ++index) {
      const ptx::Statement& statement = routine.body[index];
      const bool is_in_a_loop = is_called_in_a_loop || is_repeated[index];
      if (instance.callees.contains(index)) visit(*instance.callees.at(index), is_in_a_loop);
      if (is_fence_for_other_kernels(statement)) {
        footprint_.link |= {is_in_a_loop, statement.has(".sys")};
      }
      for (const Access& access : accesses_of(routine, statement)) {
        if (!add(tracer_.value_of(instance, *access.address), access, statement,
                 routine.is_kernel ? index : 0)) {
          continue;
        }
        const bool can_poll = statement.is("atom") ? is_called_in_a_loop || only_asks(statement)
                                                   : statement.is("ld") && is_flag(statement);
        footprint_.link.waits |= is_in_a_loop && can_poll;
      }
    }
  }

  // Returns whether another kernel could see the access.
  bool add(const Value& address, const Access& access, const ptx::Statement& statement,
           std::size_t place) {
    if (access.space != ptx::Space::global && access.space != ptx::Space::generic) return false;
    Footprint::Use use{{}, access.kind == AccessKind::read ? Action::reads : Action::writes};
    if (is_flag(statement)) use = {{}, Action::flags, access.kind != AccessKind::read};
    for (const Index origin : address.origins) {
      if (origins_[origin].is_relative()) continue;
      use.origins.push_back(origin);
      footprint_.link.signals |=
          use.raises_flag && contains(tracer_.variable_of(origin).type, ".managed");
    }
    if (!address.has_origin()) footprint_.link.signals |= use.raises_flag;
    if (use.origins.empty()) return !address.has_origin();
    const std::size_t index = std::ranges::find(footprint_.uses, use) - footprint_.uses.begin();
    if (index == footprint_.uses.size()) footprint_.uses.push_back(use);
    places_[index].push_back(place);
    return true;
  }

  Footprint footprint_;
  std::map<std::size_t, std::vector<std::size_t>> places_;  // The statements of each use.
  Program program_;
  std::vector<Origin> origins_;
  Tracer tracer_{program_, origins_};
  std::set<std::pair<const Instance*, bool>> visited_;
};

}  // namespace

Footprint footprint_of(std::span<const ptx::Unit* const> units, std::string_view kernel) {
  return Surveyor(units).survey(kernel);
}

}  // namespace cuguard::twin
