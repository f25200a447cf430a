#include "report/builder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/names.hpp"
#include "report/folding.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

void add_up(cuguard::Finding& total, const cuguard::Finding& part) {
  total.bytes += part.bytes;
  for (const Fact fact : {Fact::blocks, Fact::handle_bytes}) {
    total.with(fact, total.facts.number(fact) + part.facts.number(fact));
  }
  total.with_flag(Fact::is_growing, part.facts.has(Fact::is_growing));
}

bool is_driver_only(const ledger::Ledger& ledger, const Stack& stack) {
  return !stack.all.empty() &&
         std::any_of(ledger.views.begin(), ledger.views.end(), [&](const ledger::View& view) {
           return ledger.texts[view.module] == stack.all[0]->module;
         });
}

// What is lost, what may be, what is kept and grows, and what is only kept.
int urgency_of(const Finding& finding) {
  if (!finding.facts.is_reachable()) return finding.facts.is_unreachable() ? 0 : 1;
  return finding.facts.has(Fact::is_growing) ? 2 : 3;
}

// Errors as they happened, then those of what is held by size, then warnings, then notes.
bool comes_before(const Finding& a, const Finding& b) {
  const auto rank = [](const Finding& f) {
    const bool by_size = f.kind == Kind::leak || f.kind == Kind::growth ||
                         f.kind == Kind::over_budget || f.severity == Severity::note;
    return std::tuple(f.severity, by_size, by_size ? f.kind : Kind::leak, urgency_of(f),
                      by_size ? ~f.bytes : f.time, ~f.count);
  };
  if (rank(a) != rank(b)) return rank(a) < rank(b);
  return std::lexicographical_compare(
      a.stack->shown.begin(), a.stack->shown.end(), b.stack->shown.begin(), b.stack->shown.end(),
      [](const Frame* x, const Frame* y) {
        return std::tie(x->file, x->line, x->offset) < std::tie(y->file, y->line, y->offset);
      });
}

void add_notices(Report& report, const symbolize::Symbolizer& symbolizer) {
  for (const std::string& path : symbolizer.changed_binaries()) {
    report.notices.push_back(
        path + " has been rebuilt or deleted since the run, so its frames have no names");
  }
  if (std::ranges::any_of(report.findings, [](const Finding& finding) {
        const Frame* top = finding.stack_of(Role::kernel).top();
        return top != nullptr && top->line == 0;
      })) {
    report.notices.emplace_back(
        "to get the lines inside kernels, give nvcc -lineinfo, and keep the PTX (as -arch=sm_90 "
        "does)");
  }
  for (const Finding& finding : report.findings) {
    const Frame* top = finding.stack->top();
    if (finding.severity == Severity::note || top == nullptr || top->line != 0 ||
        symbolizer.changed_binaries().contains(top->module)) {
      continue;
    }
    report.notices.push_back(top->module +
                             " has no debug information; build it with -g to get files and lines");
    break;
  }
}

}  // namespace

Builder::Key Builder::key_of(const Entry& entry) {
  const Finding& finding = entry.finding;
  if (finding.kind == Kind::cached) return {Kind::cached, {}, finding.owner};
  if (finding.kind == Kind::over_budget) return {Kind::over_budget, {}, ""};
  const bool is_by_line = finding.kind == Kind::growth || finding.kind == Kind::out_of_memory ||
                          (finding.kind == Kind::leak && entry.found.facts.has(Fact::is_tensor));
  Frames frames = is_by_line ? without_packages(finding.stack->shown) : finding.stack->shown;
  for (const Role role : {Role::kernel, Role::raced}) {
    std::ranges::copy(finding.stack_of(role).shown, std::back_inserter(frames));
  }
  const Facts& facts = entry.found.facts;
  if (!finding.is_about_a_site()) {
    return {finding.kind, std::move(frames), accessed(facts, finding.severity)};
  }
  return {finding.kind, std::move(frames),
          fmt::format("{}/{}/{}/{}", facts.text(Fact::resource), finding.api,
                      facts.text(Fact::label), accessed(facts, finding.severity))};
}

void Builder::merge(Source& source, Entry entry) {
  Finding& finding = entry.finding;
  if (source.is_rerun && finding.severity != Severity::error) return;
  const StackId failure = source.ledger.header.failed_at;
  if (failure != 0 && finding.severity == Severity::error) {
    finding.failed_at = {source.stacks[failure]};
  }
  if (source.ledger.header.rank >= 0) finding.ranks = {source.ledger.header.rank};
  if (!source.is_rerun && !report_.processes.empty()) {
    finding.processes = {report_.processes.size() - 1};
  }

  const auto [place, is_new] = entries_.try_emplace(key_of(entry), entry);
  if (is_new) return;

  Entry& known = place->second;
  Finding& first = known.finding;
  if (source.is_rerun) {
    // What also happens without a failure is not to be blamed on one.
    if (!first.failed_at.empty() && failure != 0 &&
        first.failed_at.back() != finding.failed_at[0]) {
      first.failed_at.push_back(finding.failed_at[0]);
    }
    return;
  }
  known.found.count += entry.found.count;
  first.time = std::min(first.time, finding.time);
  first.stand_for(finding);
  if (finding.kind == Kind::over_budget && entry.found.bytes > known.found.bytes) {
    // The process with the highest peak stands for all.
    known.found.bytes = entry.found.bytes;
    first.stack = finding.stack;
    first.holders = std::move(finding.holders);
  }
  if (!finding.is_about_a_site()) return;
  add_up(known.found, entry.found);
  if (entry.largest_part > known.largest_part) {
    known.largest_part = entry.largest_part;
    first.stack = finding.stack;
  }
}

Builder::Entry Builder::entry_for(Source& source, const cuguard::Finding& found) {
  Finding finding;
  finding.kind = found.kind;
  finding.severity = found.severity;
  for (const auto& [role, stack] : found.stacks) {
    (role == Role::here ? finding.stack : finding.other_stacks[role]) = source.stacks[stack];
  }
  for (const Holding& holding : found.holdings) {
    const ledger::Site& site = source.ledger.sites[holding.site];
    const Stack* stack = source.stacks[site.stack];
    finding.holders.push_back(
        {owner_of(source.ledger, site, *stack).name, stack, holding.count, holding.bytes});
  }
  return {found, std::move(finding), found.bytes};
}

Builder::Entry Builder::about_site(Source& source, const cuguard::Finding& found) {
  Entry entry = entry_for(source, found);
  Finding& finding = entry.finding;
  finding.api = found.facts.text(Fact::call);
  finding.owner = found.facts.text(Fact::owner);
  entry.found.with_flag(Fact::is_driver_only, is_driver_only(source.ledger, *finding.stack) &&
                                                  api::api_of(finding.api).layer != Layer::runtime);
  return entry;
}

void Builder::add_recorded(Source& source, FindingId first) {
  const ledger::Ledger& ledger = source.ledger;
  for (std::size_t i = std::max<FindingId>(first, 1) - 1; i < ledger.findings.size(); ++i) {
    const ledger::FindingRecord& record = ledger.findings[i];
    if (record.is_expected) continue;
    if (record.kind == Kind::leak) {
      add_claimed(source, record);
      continue;
    }
    Entry entry = entry_for(source, record);
    if (record.kind == Kind::use_after_free && record.facts.has(Fact::is_tensor) &&
        is_frameworks_temporary(*entry.finding.stack, entry.finding.stack_of(Role::freed))) {
      continue;
    }
    entry.finding.time = ledger.header.started + record.time;
    entry.finding.is_shown = record.is_shown;
    merge(source, std::move(entry));
  }
}

void Builder::add_claimed(Source& source, const ledger::FindingRecord& record) {
  if (!settings_.policy.with_leaks) return;
  const ledger::Site& site = source.ledger.sites[record.site];
  const Stack& stack = *source.stacks[site.stack];
  const bool is_kept = site.part == PoolPart::tensor
                           ? is_frameworks_own(stack)
                           : owner_of(source.ledger, site, stack).keeps_until_exit;
  if (is_kept) return;
  if (record.count == 0) {
    report_.leaks_taken_back += source.is_rerun ? 0 : 1;
    return;
  }
  cuguard::Finding leak = source.ledger.completed(record);
  leak.severity = settings_.policy.severity_of_leak(leak.facts);
  Entry entry = about_site(source, leak);
  entry.finding.is_shown = record.is_shown;
  merge(source, std::move(entry));
}

void Builder::add_site_findings(Source& source) {
  const ledger::Ledger& ledger = source.ledger;
  const SiteFindings findings(ledger, settings_.policy);
  for (SiteId id = 1; id < ledger.sites.size(); ++id) {
    const ledger::Site& site = ledger.sites[id];
    const bool is_listed = settings_.with_sites && !source.is_rerun && site.peak_count != 0 &&
                           site.part != PoolPart::segment;
    if (!is_listed && !findings.may_have_any(site)) continue;
    const Owner owner = owner_of(ledger, site, *source.stacks[site.stack]);
    if (is_listed) add_site(source, site, owner, findings.is_growing(site));
    for (const cuguard::Finding& found : findings.of(id, owner)) {
      merge(source, about_site(source, found));
    }
  }
  if (const auto found = findings.over_budget()) merge(source, entry_for(source, *found));
}

void Builder::add_site(Source& source, const ledger::Site& stored, const Owner& owner,
                       bool is_growing) {
  const auto& texts = source.ledger.texts;
  const Stack* stack = source.stacks[stored.stack];
  const Site first{{},
                   texts[stored.resource],
                   texts[stored.api],
                   texts[stored.label],
                   owner.name,
                   stack,
                   stored.is_in_use(),
                   stored.is_memory != 0,
                   stored.holder != cuguard::Holder::ignored};
  Site& site = sites_.try_emplace({stack->shown, first.resource, first.api, first.label}, first)
                   .first->second;
  const std::uint64_t end = report_.processes.back().header.last_time;
  const Usage usage{.is_growing = is_growing,
                    .live_count = stored.live_count,
                    .live_bytes = stored.live_bytes,
                    .peak_count = stored.peak_count,
                    .peak_bytes = stored.peak_bytes,
                    .bytes_at_peak = source.ledger.bytes_at_peak(stored),
                    .total_count = stored.total_count,
                    .total_bytes = stored.total_bytes,
                    .oldest_age = stored.live_count != 0 ? end - std::min(end, stored.oldest) : 0};
  site.add(usage);
  site.by_process[report_.processes.size() - 1].add(usage);
}

void Builder::add_process(const ledger::Ledger& ledger) {
  const ledger::Header& header = ledger.header;
  Process& process = report_.processes.emplace_back(
      Process{header, ledger.texts[header.host], ledger.texts[header.command], ledger.is_running(),
              ledger.devices, ledger.pools, ledger.series});
  if (process.is_running) process.header.last_time = ledger::time_until_now(header);
  for (const ledger::Site& site : ledger.sites) {
    if (site.framework != 0) process.frameworks.insert(ledger.texts[site.framework]);
  }
  process.pools_now = ledger.pools_now();
  process.pools_at_peak = ledger.pools_at_peak();
  for (const auto& [name, view] : ledger.frameworks) {
    PoolView& least = report_.frameworks.try_emplace(name, view).first->second;
    least = std::min(least, view);
  }
  report_.calls += header.calls;
  report_.dropped_stacks += header.dropped_stacks;
  report_.dropped_sites += header.dropped_sites;
  report_.dropped_findings += header.dropped_findings;
  report_.dropped_errors += header.dropped_errors;
  report_.cut_stacks += header.cut_stacks;
  report_.is_simulated |= (header.flags & ledger::kSimulated) != 0;
  report_.is_emulated |= (header.flags & ledger::kEmulated) != 0;
  report_.unmet_needs |= header.flags / ledger::kFirstUnmetNeed;
  if ((header.flags & ledger::kCannotGrow) != 0) {
    report_.gap = "a ledger could not grow" +
                  (header.growth_error != 0 ? ": " + describe_errno(header.growth_error) : "");
  }
  if ((header.flags & ledger::kStopped) != 0) report_.gap = "cuguard had to stop a process";
  for (const ledger::KernelNote& note : ledger.kernels) {
    if (note.omission == Omission::skipped_maths) {
      report_.skipped_maths.insert(ledger.texts[note.symbol]);
      continue;
    }
    LaunchedKernel& kernel = report_.kernels[ledger.texts[note.symbol]];
    if (note.omission != Omission::none && !is_skipped(kernel.omission)) {
      kernel = {note.omission, ledger.texts[note.detail]};
    }
  }
  for (const ledger::View& view : ledger.views) {
    report_.driver_only.insert(
        fmt::format("{} ({})", file_name_of(ledger.texts[view.module]), ledger.texts[view.reason]));
  }
}

void Builder::add(const ledger::Ledger& ledger) {
  if ((ledger.header.flags & ledger::kDismissed) != 0) return;
  Source source{ledger, {ledger, store_}};
  add_process(ledger);
  add_recorded(source, 1);
  add_site_findings(source);
}

void Builder::add_rerun(const ledger::Ledger& ledger) {
  if ((ledger.header.flags & ledger::kDismissed) != 0) return;
  Source source{ledger, {ledger, store_}, true};
  report_.reruns += ledger.header.failed_at != 0 ? 1 : 0;
  add_recorded(source, 1);
  add_site_findings(source);
  if (ledger.header.ending == ledger::Ending::signaled && ledger.header.failed_at != 0) {
    cuguard::Finding crash(Kind::out_of_memory);
    crash.with(Role::here, ledger.header.failed_at)
        .with(Fact::ending, describe_ending({ledger.header, "", "", false, {}, {}, {}}));
    const Entry entry = entry_for(source, crash);
    entries_.try_emplace({crash.kind, entry.finding.stack->shown, "crash"}, entry);
  }
}

void Builder::add_recent(const ledger::Ledger& ledger, FindingId first) {
  Source source{ledger, {ledger, store_}};
  add_recorded(source, first);
}

Report Builder::finish() && {
  for (auto& [key, entry] : entries_) {
    report_.findings.emplace_back(std::move(entry.finding)).take_over(std::move(entry.found));
  }
  std::stable_sort(report_.findings.begin(), report_.findings.end(), comes_before);
  for (auto& [key, site] : sites_) report_.sites.push_back(std::move(site));
  std::stable_sort(report_.sites.begin(), report_.sites.end(), [](const Site& a, const Site& b) {
    return std::tie(b.live_bytes, b.live_count, b.peak_bytes) <
           std::tie(a.live_bytes, a.live_count, a.peak_bytes);
  });
  add_notices(report_, store_.symbolizer());
  return std::move(report_);
}

}  // namespace cuguard::report
