// What the counters of a process's sites amount to: leaks, caches, growth, and a peak that is too
// high.
#pragma once

#include <optional>

#include "ledger/reader.hpp"
#include "report/model.hpp"

namespace cuguard::report {

// What the user has asked to fail on.
struct Policy {
  bool with_leaks = true;
  bool spares_reachable = false;
  bool fails_on_growth = false;
  std::optional<std::uint64_t> max_peak = {};

  [[nodiscard]] Severity severity_of_leak(const Facts& facts) const {
    return spares_reachable && facts.is_reachable() ? Severity::note : Severity::error;
  }
};

class SiteFindings {
 public:
  SiteFindings(const ledger::Ledger& ledger, const Policy& policy);

  [[nodiscard]] bool is_growing(const ledger::Site& site) const;

  // Cheap, unlike finding its owner.
  [[nodiscard]] bool may_have_any(const ledger::Site& site) const {
    return is_owed(site) || is_growing(site);
  }
  [[nodiscard]] std::vector<cuguard::Finding> of(SiteId id, const Owner& owner) const;

  [[nodiscard]] std::optional<cuguard::Finding> over_budget() const;

 private:
  [[nodiscard]] bool is_part_of_a_handle(const ledger::Site& site) const;
  [[nodiscard]] bool is_owed(const ledger::Site& site) const;
  [[nodiscard]] std::vector<cuguard::Finding> debts_of(SiteId id, const Owner& owner) const;
  void add_growth(const ledger::Site& site, std::vector<cuguard::Finding>& debts) const;

  const ledger::Ledger& ledger_;
  const Policy& policy_;
  // What a library allocated while it created a handle is part of that handle, if that is alive.
  std::map<StackId, std::uint64_t> inside_handles_;
};

}  // namespace cuguard::report
