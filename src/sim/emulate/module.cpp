#include "sim/emulate/module.hpp"

#include "sim/emulate/literals.hpp"
#include "sim/emulate/table.hpp"
#include "text/error.hpp"

namespace cuguard::emulate {
namespace {

struct Linkage {
  bool is_defined;
  bool is_visible;
  bool is_weak;
};

Linkage linkage_of(const ptx::Unit::Entry& entry) {
  return {entry.is_defined, entry.is_visible, entry.is_weak};
}

// Shared memory that is external is the launch's own.
Linkage linkage_of(const ptx::Variable& variable) {
  return {!variable.is_external || variable.space == Space::shared, variable.is_visible, false};
}

// What a unit keeps to itself comes first for that unit, then what any has for all, then the weak.
template <class T>
Definition<T> resolve(const std::deque<ptx::Unit>& units,
                      const std::map<std::string_view, T>& (ptx::Unit::*list)() const,
                      std::string_view name, const ptx::Unit* user) {
  Definition<T> best;
  int best_rank = 0;
  for (const ptx::Unit& unit : units) {
    const auto found = (unit.*list)().find(name);
    if (found == (unit.*list)().end()) continue;
    const auto [is_defined, is_visible, is_weak] = linkage_of(found->second);
    const int rank = is_visible ? (is_weak ? 2 : 3) : &unit == user ? 4 : user == nullptr ? 1 : 0;
    if (is_defined && rank > best_rank) {
      best = {&unit, &found->second};
      best_rank = rank;
    }
  }
  return best;
}

}  // namespace

Module::Module(std::vector<std::string> texts) {
  for (std::string& text : texts) units_.emplace_back(std::move(text));
  units_.emplace_back(driver_functions());
}

FunctionDefinition Module::function(std::string_view name, const ptx::Unit* user) const {
  return resolve(units_, &ptx::Unit::functions, name, user);
}

VariableDefinition Module::variable(std::string_view name, const ptx::Unit* user) const {
  return resolve(units_, &ptx::Unit::variables, name, user);
}

std::uint64_t Module::address_of(std::string_view name, const ptx::Unit& user,
                                 VariableStore& store) {
  if (const auto found = variable(name, &user); found.item != nullptr) {
    return address_of(found, store);
  }
  // A table of virtual functions names some that are never defined, and never called.
  if (!user.functions().contains(name)) throw Error("the symbol {}", name);
  return address_of(function(name, &user));
}

std::uint64_t Module::address_of(const VariableDefinition& variable, VariableStore& store) {
  const ptx::Variable& item = *variable.item;
  if (const auto known = addresses_.find(item.name.data()); known != addresses_.end()) {
    return known->second;
  }

  // It has its address before its value, which may be that address.
  const std::uint64_t size =
      item.size != 0 ? item.size : initial_bytes(item, [](std::string_view) { return 0; }).size();
  const std::uint64_t address = store.place(item, std::max<std::uint64_t>(size, 1));
  addresses_[item.name.data()] = address;
  store.write(address, initial_bytes(item, [&](std::string_view other) {
                return address_of(other, *variable.unit, store);
              }));
  return address;
}

}  // namespace cuguard::emulate
