// cuguard [options] -- PROGRAM

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cli/child.hpp"
#include "cli/ledgers.hpp"
#include "cli/outputs.hpp"
#include "cli/run_folder.hpp"
#include "ledger/writer.hpp"
#include "options/installation.hpp"
#include "os/console.hpp"
#include "os/process.hpp"
#include "text/quantities.hpp"

namespace cuguard::cli {
namespace {

namespace fs = std::filesystem;

// A child may outlive the program, and a server that a script has started may never end.
void wait_for_children(const RunFolder& folder, const std::string& part) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  std::set<std::string> seen;
  // One that is waited for may start another.
  for (bool has_waited = true; std::exchange(has_waited, false);) {
    for (const std::string& path : folder.ledgers(part)) {
      if (!seen.insert(path).second) continue;
      for (const ledger::Header header = ledger::read_header(path); ledger::is_alive(header);) {
        if (std::chrono::steady_clock::now() > deadline || !pause_for(10ms)) return;
        has_waited = true;
      }
    }
  }
}

Ending run_once(Options options, const Words& command, RunFolder& folder, const std::string& part,
                std::optional<std::chrono::seconds> time_limit = std::nullopt) {
  folder.start_part(part, options);
  for (std::string& path : options.suppressions) path = fs::absolute(path);
  Variables variables = own_variables();
  variables[kOptionsVariable] = process_options_text(options);
  Installation(own_program_path()).add_preloads(variables, options);
  const Ending ending = run_child(command, variables, time_limit);

  if (options.follow_children && !ending.was_told_to_stop) wait_for_children(folder, part);
  folder.collect();
  for (const std::string& path : folder.ledgers(part)) {
    const ledger::Header header = ledger::read_header(path);
    if (header.pid != ending.pid && !options.follow_children) {
      fs::remove(path);
    } else if (header.pid == ending.pid && header.ending == ledger::Ending::none) {
      ledger::write_ending(path,
                           ending.signal != 0 ? ledger::Ending::signaled : ledger::Ending::abrupt,
                           ending.signal);
    }
  }
  return ending;
}

// The stacks at which the program itself allocates, in the order of their first use.
std::vector<std::uint64_t> allocation_sites(const Words& paths) {
  std::vector<std::uint64_t> fingerprints;
  std::set<std::uint64_t> seen;
  for (const std::string& path : paths) {
    const ledger::Ledger ledger = ledger::read(path);
    for (const ledger::Site& site : ledger.sites) {
      const bool can_fail = site.total_bytes != 0 && site.holder == Holder::program &&
                            site.stack != 0 && site.space != Space::registered &&
                            site.space != Space::virtual_memory &&
                            (site.space != Space::none || site.is_memory == 0);
      const std::uint64_t fingerprint = ledger.stacks[site.stack].fingerprint;
      if (can_fail && seen.insert(fingerprint).second) fingerprints.push_back(fingerprint);
    }
  }
  return fingerprints;
}

// Returns a notice if the reruns were cut short.
std::string fail_each_allocation(Options options, const Words& command, RunFolder& folder,
                                 std::chrono::steady_clock::duration plain_run) {
  // An error path can hang.
  const auto time_limit =
      std::chrono::ceil<std::chrono::seconds>(10 * plain_run) + std::chrono::seconds(10);
  const std::vector<std::uint64_t> sites = allocation_sites(folder.ledgers());
  for (std::size_t i = 0; i < sites.size(); ++i) {
    options.fail_site = sites[i];
    if (run_once(options, command, folder, fmt::format("{}{:06}", kRerunMark, i), time_limit)
            .was_told_to_stop) {
      return fmt::format("it was interrupted after {} of {}", i,
                         counted(sites.size(), "allocation site"));
    }
  }
  return {};
}

Outputs::Outcome report_run(const Options& options, const Outputs& outputs, RunFolder& folder,
                            int pid, const std::string& gap) {
  report::StackStore store;
  const Words paths = folder.ledgers();
  remove_dumps(paths);
  report::Report report = build_report(paths, store, outputs.builder_settings());
  if (!gap.empty()) report.gap = gap;
  if (!folder.is_intact()) report.gap = "a process could not keep its ledger";
  const auto has_failure = [](const report::Process& process) {
    return process.header.failed_at != 0;
  };
  if (options.fail_allocation != 0 &&
      std::none_of(report.processes.begin(), report.processes.end(), has_failure)) {
    report.notices.push_back(fmt::format(
        "no allocation was made to fail: the program made fewer than {}", options.fail_allocation));
  }

  Outputs::Outcome outcome = outputs.deliver(std::move(report), pid, STDERR_FILENO);
  if (!outcome.is_written && options.save.empty() && !paths.empty()) {
    folder.keep();
    say(fmt::format("the run is kept; read it with: cuguard report {}", folder.path()));
  }
  if (!options.save.empty()) {
    // An empty ledger says that there was a run, and that it made no CUDA call.
    if (paths.empty() && folder.is_intact()) {
      Options idle;
      folder.start_part("-idle", idle);
      ledger::Writer({fmt::format("{}{}", idle.run, ledger::kExtension), 1 << 20}, 0)
          .end(ledger::Ending::exited);
    }
    save_names(paths, store);
  }
  return outcome;
}

// mpirun and torchrun kill a job as soon as one rank fails. A rank that fails only by cuguard's
// verdict must not cut the others short, so it waits for them, and a little for late starters.
void wait_for_other_ranks(const std::string& folder, std::chrono::steady_clock::time_point start) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 10min;
  for (auto now = start; now < deadline; now = std::chrono::steady_clock::now()) {
    const bool are_all_done = now >= start + 1s && !has_active_launcher(folder);
    if (are_all_done || !pause_for(50ms)) return;
  }
}

}  // namespace

int run_program(const Options& options, const Words& command) {
  if (command.empty()) {
    throw Error(
        "no program was given; usage: cuguard [OPTIONS] -- PROGRAM [ARGUMENTS] (see --help)");
  }
  const Outputs outputs(options);
  const auto start = std::chrono::steady_clock::now();
  Ending ending;
  int status = kUsageStatus;
  bool is_over_limits = false;
  {
    RunFolder folder(options.save);
    outputs.check_paths();
    try {
      ending = run_once(options, command, folder, "");
      const bool reruns = options.fail_each_allocation && !ending.was_told_to_stop;
      const std::string gap = reruns
                                  ? fail_each_allocation(options, command, folder,
                                                         std::chrono::steady_clock::now() - start)
                                  : "";
      const Outputs::Outcome outcome = report_run(options, outputs, folder, ending.pid, gap);
      status = status_of(outcome, options);
      is_over_limits = outcome.is_over_limits;
    } catch (const StartError& error) {
      say(error.what());
      return error.status;
    } catch (const Error& error) {
      say(error.what());
    }
  }
  // A service ends by being told to, so its job takes that signal for success.
  if (asks_to_stop(ending.signal) && is_over_limits && status != 0) return status;
  if (ending.signal != 0) die_of(ending.signal);
  if (ending.status != 0) return ending.status;
  if (status != 0 && !options.save.empty() && rank_in_job() >= 0) {
    wait_for_other_ranks(options.save, start);
  }
  return status;
}

}  // namespace cuguard::cli
