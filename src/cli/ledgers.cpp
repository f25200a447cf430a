#include "cli/ledgers.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "os/process.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace cuguard::cli {
namespace {

namespace fs = std::filesystem;

std::map<int, int> parents_of_all_processes() {
  std::map<int, int> parents;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    const auto pid = static_cast<int>(parse_number(entry.path().filename().string()).value_or(0));
    if (const auto status = pid != 0 ? status_of_process(pid) : std::nullopt) {
      parents[pid] = status->parent;
    }
  }
  return parents;
}

// A process has its ledger mapped for as long as it lives, and a launcher the marker of its run.
void add_mapped_ledgers(int pid, std::set<std::string>& paths) {
  for (const fs::path file : files_mapped_by(pid)) {
    if (file.extension() == ledger::kExtension) paths.insert(file);
    std::error_code ignored;
    if (file.extension() != ledger::kIntactSuffix || !fs::exists(file, ignored)) continue;
    for (const std::string& path : ledgers_in(file.parent_path(), file.stem().string())) {
      paths.insert(path);
    }
  }
}

Words ledgers_of_family(int ancestor) {
  const std::map<int, int> parents = parents_of_all_processes();
  std::set<std::string> paths;
  for (const auto& [pid, parent] : parents) {
    int member = pid;
    while (member != ancestor && parents.contains(member)) member = parents.at(member);
    if (member == ancestor) add_mapped_ledgers(pid, paths);
  }
  return {paths.begin(), paths.end()};
}

Words find_ledgers(const std::string& target) {
  std::error_code ignored;
  if (fs::is_directory(target, ignored)) return ledgers_in(target);
  if (fs::exists(target, ignored)) return {target};
  const auto pid = parse_number(target);
  if (!pid) throw Error("cannot read {}: no such folder or file", target);
  if (*pid > INT32_MAX || !status_of_process(static_cast<int>(*pid))) {
    throw Error("no process has the id {}", target);
  }
  return ledgers_of_family(static_cast<int>(*pid));
}

}  // namespace

Words ledgers_in(const std::string& folder, std::string_view prefix) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) throw Error("cannot read {}: {}", folder, error.message());
  Words paths;
  for (const fs::directory_entry& entry : entries) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && name.ends_with(ledger::kExtension)) {
      paths.push_back(entry.path());
    }
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

Words require_ledgers(const Words& targets) {
  std::set<std::string> paths;
  for (const std::string& target : targets) {
    const Words found = find_ledgers(target);
    if (found.empty()) {
      throw Error("{} has no ledger: it is no run under cuguard, or one that has made no CUDA call",
                  target);
    }
    for (const std::string& path : found) paths.insert(fs::path(path).lexically_normal());
  }
  return {paths.begin(), paths.end()};
}

bool is_checked_process(const std::string& target) {
  const auto pid = parse_number(target);
  return pid && *pid <= INT32_MAX &&
         std::ranges::any_of(files_mapped_by(static_cast<int>(*pid)), [](const std::string& file) {
           return file.ends_with(ledger::kIntactSuffix) || file.ends_with("/libcuguard.so");
         });
}

Words running_ledgers() { return ledgers_of_family(0); }

report::Report build_report(const Words& paths, report::StackStore& store,
                            report::Builder::Settings settings) {
  report::Builder builder(store, settings);
  const auto is_rerun = [](const std::string& path) {
    return contains(file_name_of(path), kRerunMark);
  };
  for (const std::string& path : paths) {
    if (!is_rerun(path)) builder.add(ledger::read(path));
  }
  for (const std::string& path : paths) {
    if (is_rerun(path)) builder.add_rerun(ledger::read(path));
  }
  return std::move(builder).finish();
}

void save_names(const Words& paths, report::StackStore& store) {
  for (const std::string& path : paths) {
    const ledger::Ledger ledger = ledger::read(path);
    report::LedgerStacks(ledger, store).save_names(path);
  }
}

void remove_dumps(const Words& paths) {
  for (const std::string& path : paths) unlink((path + std::string(ledger::kDumpSuffix)).c_str());
}

}  // namespace cuguard::cli
