#include "device_code/twin/footprint.hpp"

#include <set>

#include "device_code/twin/accesses.hpp"
#include "device_code/twin/tracer.hpp"
#include "text/strings.hpp"

namespace cuguard::twin {
namespace {

// By statement: whether it lies between a label and a later branch to that.
std::vector<bool> repeated_in(const Routine& routine) {
  std::map<Index, std::size_t> labels;
  std::vector<bool> is_repeated(routine.body.size());
  for (std::size_t index = 0; index < routine.body.size(); ++index) {
    const ptx::Statement& statement = routine.body[index];
    if (statement.kind == ptx::Statement::kLabel) labels[statement.index] = index;
    if (!statement.is("bra") || statement.operands.empty()) continue;
    if (const auto label = labels.find(statement.operands[0].index); label != labels.end()) {
      std::fill_n(is_repeated.begin() + static_cast<std::ptrdiff_t>(label->second),
                  index - label->second, true);
    }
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
    visit(tracer_.trace_kernel(program_.kernel(kernel)), false);
    const std::vector<Footprint::Use> all = footprint_.uses;
    std::erase_if(footprint_.uses, [&](const Footprint::Use& use) {
      return use.action == Action::reads &&
             std::ranges::count(all, Footprint::Use{use.origins, Action::writes}) != 0;
    });
    std::map<Index, Index> kept;
    for (Footprint::Use& use : footprint_.uses) {
      for (Index& origin : use.origins) {
        if (kept.try_emplace(origin, kept.size()).second)
          footprint_.origins.push_back(origins_[origin]);
        origin = kept.at(origin);
      }
    }
    return std::move(footprint_);
  }

 private:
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
        if (!add(tracer_.value_of(instance, *access.address), access, statement)) continue;
        const bool can_poll = statement.is("atom") ? is_called_in_a_loop || only_asks(statement)
                                                   : statement.is("ld") && is_flag(statement);
        footprint_.link.waits |= is_in_a_loop && can_poll;
      }
    }
  }

  // Returns whether another kernel could see the access.
  bool add(const Value& address, const Access& access, const ptx::Statement& statement) {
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
    if (std::ranges::count(footprint_.uses, use) == 0) footprint_.uses.push_back(use);
    return true;
  }

  Footprint footprint_;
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
