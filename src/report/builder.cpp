#include "report/builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "report/folding.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

std::uint64_t duration_of(const ledger::Ledger& ledger, bool is_running) {
  const std::uint64_t now =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  return is_running ? std::max(now - std::min(now, ledger.header.started), ledger.header.last_time)
                    : ledger.header.last_time;
}

bool is_driver_only(const ledger::Ledger& ledger, const Stack& stack) {
  return !stack.all.empty() &&
         std::any_of(ledger.views.begin(), ledger.views.end(), [&](const ledger::View& view) {
           return ledger.texts[view.module] == stack.all[0]->module;
         });
}

// Errors as they happened, then leaks by size, then warnings as they happened, then notes.
bool comes_before(const Finding& a, const Finding& b) {
  const auto rank = [](const Finding& f) {
    const bool by_size = f.kind == Kind::leak || f.severity == Severity::note;
    return std::tuple(f.severity, by_size, by_size ? f.kind : Kind::leak,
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
  Frames frames = finding.stack->shown;
  const Frame* top = finding.kind == Kind::growth ? finding.stack->top() : nullptr;
  if (top != nullptr && !is_installed(*top)) {
    // One line of a program may grow a framework's pool by several of the framework's paths.
    std::erase_if(frames, [](const Frame* frame) { return is_installed(*frame); });
  }
  const auto& tally = entry.tally;
  return {finding.kind, std::move(frames),
          tally ? fmt::format("{}/{}/{}", tally->resource, finding.api, tally->label) : ""};
}

void Builder::merge(Source& source, Entry entry) {
  Finding& finding = entry.finding;
  if (source.is_rerun && finding.severity != Severity::error) return;
  const StackId failure = source.ledger.header.failed_at;
  if (failure != 0 && finding.severity == Severity::error) {
    finding.failed_at = {source.stacks[failure]};
  }
  if (source.ledger.header.rank >= 0) finding.ranks = {source.ledger.header.rank};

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
  first.count += finding.count;
  first.time = std::min(first.time, finding.time);
  first.ranks.merge(finding.ranks);
  if (!entry.tally || !known.tally) return;
  first.bytes += finding.bytes;
  known.tally->blocks += entry.tally->blocks;
  known.tally->handle_bytes += entry.tally->handle_bytes;
  known.tally->is_growing |= entry.tally->is_growing;
  if (entry.largest_part > known.largest_part) {
    known.largest_part = entry.largest_part;
    first.stack = finding.stack;
  }
}

Builder::Entry Builder::about_site(Source& source, const ledger::Site& site, Kind kind,
                                   std::uint64_t count, std::uint64_t bytes) {
  const auto& texts = source.ledger.texts;
  Finding finding;
  finding.kind = kind;
  finding.severity = severity_of(kind);
  finding.api = texts[site.api];
  finding.count = count;
  finding.bytes = bytes;
  finding.stack = source.stacks[site.stack];
  Tally tally{texts[site.resource], texts[site.label], texts[site.release], site.is_memory != 0};
  tally.blocks = tally.is_memory ? count : 0;
  tally.is_driver_only =
      !finding.api.starts_with("cuda") && is_driver_only(source.ledger, *finding.stack);
  return {std::move(finding), std::move(tally), bytes};
}

void Builder::add_recorded(Source& source, FindingId first) {
  const ledger::Ledger& ledger = source.ledger;
  for (std::size_t i = std::max<FindingId>(first, 1) - 1; i < ledger.findings.size(); ++i) {
    const ledger::FindingRecord& record = ledger.findings[i];
    if (record.is_expected != 0) continue;
    if (record.kind == Kind::leak) {
      const ledger::Site& site = ledger.sites[record.site];
      if (settings_.with_leaks &&
          !owner_of(*source.stacks[site.stack], site.holder, "").keeps_until_exit) {
        merge(source, about_site(source, site, Kind::leak, record.count, record.bytes));
      }
      continue;
    }
    Finding finding;
    finding.kind = record.kind;
    finding.severity = record.severity;
    finding.message = ledger.texts[record.message];
    finding.fix = ledger.texts[record.fix];
    finding.count = record.count;
    finding.bytes = record.bytes;
    finding.time = ledger.header.started + record.time;
    finding.stack = source.stacks[record.stack];
    finding.allocated_at = source.stacks[record.allocated_at];
    finding.freed_at = source.stacks[record.freed_at];
    finding.launched_at = source.stacks[record.launched_at];
    for (const Holding& holding : record.holdings) {
      const ledger::Site& site = ledger.sites[holding.site];
      const Stack* stack = source.stacks[site.stack];
      finding.holders.push_back({owner_of(*stack, site.holder, ledger.texts[site.api]).name, stack,
                                 holding.count, holding.bytes});
    }
    merge(source, {std::move(finding), std::nullopt});
  }
}

void Builder::add_site_findings(Source& source) {
  const ledger::Ledger& ledger = source.ledger;
  // What a library allocated while it created a handle is part of that handle, if that is alive.
  std::map<StackId, std::uint64_t> inside_handles;
  for (const ledger::Site& site : ledger.sites) {
    if (site.holder == cuguard::Holder::program && site.owed_count != 0 && site.is_memory == 0) {
      inside_handles[site.stack] = 0;
    }
  }
  for (const ledger::Site& site : ledger.sites) {
    if (site.holder == cuguard::Holder::handle && inside_handles.contains(site.stack)) {
      inside_handles[site.stack] += site.owed_bytes;
    }
  }

  const bool has_exited = ledger.header.ending == ledger::Ending::exited;
  for (const ledger::Site& site : ledger.sites) {
    const bool is_judged = site.holder != cuguard::Holder::ignored;
    const bool is_growing = is_judged && grows_steadily(site, ledger.header.calls);
    const bool is_part =
        site.holder == cuguard::Holder::handle && inside_handles.contains(site.stack);
    const bool is_owed = is_judged && site.owed_count != 0 && !is_part;
    const bool is_listed = settings_.with_sites && !source.is_rerun && site.peak_count != 0;
    if (!is_owed && !is_growing && !is_listed) continue;

    const Owner owner = owner_of(*source.stacks[site.stack], site.holder, ledger.texts[site.api]);
    if (is_listed) add_site(source, site, owner, is_growing);
    const bool is_leak = is_owed && has_exited && !owner.keeps_until_exit;
    if (is_growing && !is_leak && !is_part) {
      merge(source, about_site(source, site, Kind::growth, site.peak_count, site.peak_bytes));
    }
    if (!is_owed || (is_leak && !settings_.with_leaks)) continue;

    const Kind otherwise = owner.keeps_until_exit ? Kind::cached : Kind::still_live;
    Entry entry = about_site(source, site, is_leak ? Kind::leak : otherwise, site.owed_count,
                             site.owed_bytes);
    entry.tally->is_growing = is_growing;
    if (site.is_memory == 0 && inside_handles.contains(site.stack)) {
      entry.tally->handle_bytes = inside_handles[site.stack];
    }
    if (owner.keeps_until_exit) entry.finding.owner = owner.name;
    merge(source, std::move(entry));
  }
}

void Builder::add_site(Source& source, const ledger::Site& stored, const Owner& owner,
                       bool is_growing) {
  const auto& texts = source.ledger.texts;
  const Stack* stack = source.stacks[stored.stack];
  const Site first{
      texts[stored.resource],    texts[stored.api], texts[stored.label], owner.name, stack,
      is_on_device(stored.space)};
  Site& site = sites_.try_emplace({stack->shown, first.resource, first.api, first.label}, first)
                   .first->second;
  site.is_growing |= is_growing;
  site.live_count += stored.live_count;
  site.live_bytes += stored.live_bytes;
  site.peak_bytes += stored.peak_bytes;
  site.bytes_at_peak += source.ledger.bytes_at_peak(stored);
  site.total_count += stored.total_count;
  site.total_bytes += stored.total_bytes;
  const std::uint64_t end = report_.processes.back().header.last_time;
  if (stored.live_count != 0) {
    site.oldest_age = std::max(site.oldest_age, end - std::min(end, stored.oldest));
  }
}

void Builder::add_process(const ledger::Ledger& ledger) {
  const ledger::Header& header = ledger.header;
  Process& process = report_.processes.emplace_back(
      Process{header, ledger.texts[header.host], ledger.texts[header.command], ledger.is_running(),
              ledger.devices, ledger.pools, ledger.series});
  process.header.last_time = duration_of(ledger, process.is_running);
  report_.calls += header.calls;
  report_.dropped_stacks += header.dropped_stacks;
  report_.dropped_sites += header.dropped_sites;
  report_.dropped_findings += header.dropped_findings;
  report_.dropped_errors += header.dropped_errors;
  report_.cut_stacks += header.cut_stacks;
  report_.is_simulated |= (header.flags & ledger::kSimulated) != 0;
  if ((header.flags & ledger::kDiskFull) != 0) {
    report_.gap = "a ledger could not grow: its disk was full";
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
    Finding crash;
    crash.kind = Kind::out_of_memory;
    crash.severity = Severity::warning;
    crash.count = 1;
    crash.stack = source.stacks[ledger.header.failed_at];
    crash.message = "when this allocation was made to fail, the program was " +
                    describe_ending({ledger.header, "", "", false, {}, {}, {}});
    crash.fix = "check the call's result, and handle the failure";
    entries_.try_emplace({crash.kind, crash.stack->shown, "crash"}, Entry{crash, std::nullopt});
  }
}

void Builder::add_recent(const ledger::Ledger& ledger, FindingId first) {
  Source source{ledger, {ledger, store_}};
  add_recorded(source, first);
}

Report Builder::finish() && {
  for (auto& [key, entry] : entries_) {
    if (entry.tally) put_in_words(entry.finding, *entry.tally);
    report_.findings.push_back(std::move(entry.finding));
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
