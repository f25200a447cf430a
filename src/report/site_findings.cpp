#include "report/site_findings.hpp"

#include <algorithm>

namespace cuguard::report {

namespace {

constexpr std::uint64_t kLongRun = 1000;  // In CUDA calls.

}  // namespace

SiteFindings::SiteFindings(const ledger::Ledger& ledger, const Policy& policy)
    : ledger_(ledger), policy_(policy) {
  for (const ledger::Site& site : ledger.sites) {
    if (site.holder == cuguard::Holder::program && site.owed_count != 0 && site.is_memory == 0) {
      inside_handles_[site.stack] = 0;
    }
  }
  for (const ledger::Site& site : ledger.sites) {
    if (is_part_of_a_handle(site)) inside_handles_[site.stack] += site.owed_bytes;
  }
}

bool SiteFindings::is_part_of_a_handle(const ledger::Site& site) const {
  return site.holder == cuguard::Holder::handle && inside_handles_.contains(site.stack);
}

bool SiteFindings::is_owed(const ledger::Site& site) const {
  return site.holder != cuguard::Holder::ignored && site.owed_count != 0 &&
         !is_part_of_a_handle(site);
}

// Whether the site kept reaching new highs through much of the run's CUDA calls.
bool SiteFindings::is_growing(const ledger::Site& site) const {
  // Its tensors say better where a pool grows.
  if (site.part == PoolPart::segment) return false;
  const std::uint64_t calls = ledger_.header.calls;
  // A pool grows in few, large steps. In a short run, or of objects, that many are just set-up.
  const std::uint64_t least_rises = calls >= kLongRun && site.peak_bytes != 0 ? 8 : 16;
  const std::uint64_t span = site.last_rise - site.first_rise;
  if (site.part == PoolPart::tensor) {
    // Small ones pile up in most programs, and do no harm. Gradients pile up through each step, and
    // the first step may be most of a short run.
    constexpr std::uint64_t kLeastBytes = std::uint64_t{16} << 20;
    const bool is_emptied_too = site.total_count >= 2 * site.peak_count;
    if (site.peak_bytes < kLeastBytes || (is_emptied_too && span < calls / 4 * 3)) return false;
  }
  return site.holder != cuguard::Holder::ignored && site.rises >= least_rises &&
         span >= calls / 3 && site.longest_pause <= span / 4;
}

std::vector<cuguard::Finding> SiteFindings::debts_of(SiteId id, const Owner& owner) const {
  const ledger::Site& site = ledger_.sites[id];
  if (!is_owed(site)) return {};
  std::vector<cuguard::Finding> debts =
      owner.keeps_until_exit
          ? std::vector{ledger_.about(site, Kind::cached, site.owed_count, site.owed_bytes)
                            .with(Fact::owner, owner.name)}
          : ledger_.debts_of(id);
  const ledger::Header& header = ledger_.header;
  for (cuguard::Finding& debt : debts) {
    // What is lost at an _exit would not have been released by the exit handlers either.
    const bool is_final = header.ending == ledger::Ending::exited ? header.has_finished()
                                                                  : debt.facts.is_unreachable();
    if (debt.kind == Kind::leak && !is_final) debt.kind = Kind::still_live;
    debt.severity = debt.kind == Kind::leak ? policy_.severity_of_leak(debt.facts) : Severity::note;
    if (site.is_memory == 0 && inside_handles_.contains(site.stack)) {
      debt.with(Fact::handle_bytes, inside_handles_.at(site.stack) * debt.count / site.owed_count);
    }
  }
  return debts;
}

void SiteFindings::add_growth(const ledger::Site& site,
                              std::vector<cuguard::Finding>& debts) const {
  const auto most = std::ranges::max_element(debts, {}, &cuguard::Finding::count);
  const bool is_leak = most != debts.end() && most->kind == Kind::leak;
  if (most != debts.end()) most->with_flag(Fact::is_growing);
  const Severity severity = policy_.fails_on_growth ? Severity::error : Severity::note;
  if (is_leak) {
    // One finding says both: the leak, unless that would hide the growth or let it pass.
    if (!policy_.with_leaks || severity < most->severity) {
      most->kind = Kind::growth;
      most->severity = severity;
    }
    return;
  }
  debts.push_back(ledger_.about(site, Kind::growth, site.peak_count, site.peak_bytes));
  debts.back().severity = severity;
}

std::vector<cuguard::Finding> SiteFindings::of(SiteId id, const Owner& owner) const {
  const ledger::Site& site = ledger_.sites[id];
  std::vector<cuguard::Finding> findings = debts_of(id, owner);
  // A framework fills its pools of streams in one go, which may be most of a short run.
  const bool is_set_up =
      owner.keeps_until_exit && site.peak_bytes == 0 && ledger_.header.calls < kLongRun;
  if (is_growing(site) && !is_part_of_a_handle(site) && !is_set_up) add_growth(site, findings);
  std::erase_if(findings, [&](const cuguard::Finding& finding) {
    return finding.kind == Kind::leak && !policy_.with_leaks;
  });
  return findings;
}

std::optional<cuguard::Finding> SiteFindings::over_budget() const {
  constexpr std::size_t kMostHolders = 32;
  if (!policy_.max_peak || ledger_.header.peak_bytes <= *policy_.max_peak) return std::nullopt;
  cuguard::Finding finding(Kind::over_budget);
  finding.bytes = ledger_.header.peak_bytes;
  for (SiteId id = 1; id < ledger_.sites.size(); ++id) {
    const ledger::Site& site = ledger_.sites[id];
    const std::uint64_t bytes = ledger_.bytes_at_peak(site);
    if (site.is_in_use() && bytes != 0) finding.holdings.push_back({id, 0, bytes});
  }
  std::ranges::stable_sort(finding.holdings, std::greater(), &Holding::bytes);
  finding.holdings.resize(std::min(finding.holdings.size(), kMostHolders));
  if (!finding.holdings.empty()) {
    finding.with(Role::here, ledger_.sites[finding.holdings[0].site].stack);
  }
  return finding.with(ledger_.pools_at_peak()).with(Fact::limit, *policy_.max_peak);
}

}  // namespace cuguard::report
