// cuguard report, snapshot and diff: the commands that read runs once.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cli/ledgers.hpp"
#include "cli/outputs.hpp"
#include "cli/run_folder.hpp"
#include "report/growth.hpp"
#include "report/text_report.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"
#include "text/quantities.hpp"
#include "text/strings.hpp"

namespace cuguard::cli {
namespace {

int first_pid_of(const report::Report& report) {
  return report.processes.empty() ? getpid() : report.processes[0].header.pid;
}

}  // namespace

int report_runs(const Options& options, const Words& targets) {
  if (targets.empty()) throw Error("no run was given; usage: cuguard report [OPTIONS] RUN...");
  const Outputs outputs(options);
  outputs.check_paths();
  report::StackStore store;
  report::Report report = build_report(require_ledgers(targets), store, outputs.builder_settings());
  const int pid = first_pid_of(report);
  return status_of(outputs.deliver(std::move(report), pid, STDOUT_FILENO), options);
}

int snapshot_run(const Options& /*options*/, const Words& operands) {
  if (operands.size() != 2) throw Error("usage: cuguard snapshot RUN DIR");
  const Words sources = require_ledgers({operands[0]});
  const std::string& folder = operands[1];
  prepare_save_folder(folder);
  if (!ledgers_in(folder).empty()) throw Error("{} holds a run already; give a new folder", folder);

  report::StackStore store;
  for (const std::string& source : sources) {
    const std::string copy = fmt::format("{}/{}", folder, file_name_of(source));
    ledger::write_snapshot(source, copy);
    // The source may have names saved beside it.
    ledger::Ledger ledger = ledger::read(copy);
    ledger.path = source;
    report::LedgerStacks(ledger, store).save_names(copy);
  }
  print(fmt::format("kept {} in {}\n", counted(sources.size(), "process"), printable(folder)));
  return 0;
}

int diff_runs(const Options& options, const Words& targets) {
  if (targets.size() != 2) throw Error("usage: cuguard diff [OPTIONS] RUN RUN");
  // Each has a store of its own: the same build may have had other sources beside it.
  std::array<report::StackStore, 2> stores;
  const report::Report before = build_report(require_ledgers({targets[0]}), stores[0], {true});
  const Outputs outputs(options);
  const report::Report after = build_report(require_ledgers({targets[1]}), stores[1],
                                            {true, {.max_peak = options.max_peak}});
  std::vector<report::Change> changes = report::compare_sites(before.sites, after.sites);
  std::erase_if(changes, [](const report::Change& change) { return change.is_none(); });

  std::vector<report::Finding> failures;
  if (options.fail_on_growth) failures = growth_findings(changes, after);
  std::ranges::copy_if(after.findings, std::back_inserter(failures),
                       [](const report::Finding& each) { return each.kind == Kind::over_budget; });
  failures = outputs.failing(std::move(failures));

  if (!options.json.empty()) {
    write_output(options.json, first_pid_of(after),
                 render_changes_as_json(changes, after, std::nullopt, failures));
  }
  if (options.json != "-") {
    print(changes.empty() ? "no site has grown or shrunk\n" : render_changes(changes, options.top));
    for (std::size_t i = 0; i < std::min<std::size_t>(failures.size(), options.top); ++i) {
      print("\n" + render_finding(failures[i]));
    }
    if (!failures.empty()) print(fmt::format("\ncuguard: {}\n", counted(failures.size(), "error")));
  }
  return status_of({.fails = !failures.empty()}, options);
}

}  // namespace cuguard::cli
