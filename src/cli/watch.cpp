// cuguard watch: samples a running job by reading its ledgers, which the job never notices.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "cli/ledgers.hpp"
#include "cli/outputs.hpp"
#include "os/process.hpp"
#include "report/growth.hpp"
#include "report/phrases.hpp"
#include "text/error.hpp"

namespace cuguard::cli {
namespace {

using Clock = std::chrono::steady_clock;

bool may_start_more(const Words& targets) {
  return std::ranges::any_of(targets, is_checked_process);
}

report::Report take_sample(const Words& targets, report::StackStore& store) {
  try {
    const Words paths = targets.empty() ? running_ledgers() : require_ledgers(targets);
    if (paths.empty()) throw Error("no checked program is running on this machine");
    return build_report(paths, store, {true});
  } catch (const Error&) {
    // A script is between two of its programs.
    if (may_start_more(targets)) return {};
    throw;
  }
}

// A process of another host is taken to run until its ledger says otherwise.
bool is_running(const report::Report& report) {
  return std::any_of(
      report.processes.begin(), report.processes.end(), [](const report::Process& process) {
        return process.is_running ||
               (process.header.ending == ledger::Ending::none && process.host != host_name());
      });
}

void show(const Options& options, const report::Report& first, const report::Report& now,
          double seconds) {
  std::vector<report::Change> changes = report::compare_sites(first.sites, now.sites);
  std::erase_if(changes, [](const report::Change& change) {
    return change.site.live_count == 0 && change.count == 0;
  });
  if (options.stream_json) {
    changes.resize(std::min<std::size_t>(changes.size(), options.top));
    print(render_changes_as_json(changes, now, seconds));
    return;
  }
  const std::string_view clear_screen = isatty(STDOUT_FILENO) != 0 ? "\x1b[H\x1b[2J" : "\n";
  print(fmt::format("{}growth over {:.1f} s; {}\n{}", clear_screen, seconds,
                    printable(summarize(now)), render_changes(changes, options.top)));
}

}  // namespace

int watch_run(const Options& options, const Words& targets) {
  report::StackStore store;
  const Clock::time_point start = Clock::now();
  const report::Report first = take_sample(targets, store);
  report::Report now = first;
  for (std::uint64_t taken = 1;; ++taken) {
    show(options, first, now, std::chrono::duration<double>(Clock::now() - start).count());
    if (taken == options.samples || !(is_running(now) || may_start_more(targets))) return 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(options.interval_ms));
    try {
      now = take_sample(targets, store);
    } catch (const Error&) {
      // The job has ended, and its launcher has removed the ledgers.
      return 0;
    }
  }
}

}  // namespace cuguard::cli
