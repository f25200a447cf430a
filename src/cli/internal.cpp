// cuguard internal REQUEST: the reporter's side of src/runtime/reporter.hpp. Options come from the
// environment, and the answer goes to stdout.

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "arch/glibc.hpp"
#include "cli/child.hpp"
#include "cli/explainer.hpp"
#include "cli/ledgers.hpp"
#include "cli/outputs.hpp"
#include "cli/run_folder.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace cuguard::cli {
namespace {

std::string_view answer_for(const Outputs::Outcome& outcome) {
  return outcome.fails || !outcome.is_written ? "fail" : "pass";
}

// Before the program starts: would its report be lost?
std::string_view check(const Options& options) {
  try {
    if (!options.save.empty()) prepare_save_folder(options.save);
    if (std::ranges::count(options.report_paths(), "-") != 0) {
      throw Error("only the launcher can write a report to stdout; give a file");
    }
    Outputs(options).check_paths();
    return "pass";
  } catch (const Error& error) {
    say(error.what());
    return "fail";
  }
}

Outputs::Outcome report_ledger(const Options& options, const std::string& path) {
  const Outputs outputs(options);
  remove_dumps({path});
  report::StackStore store;
  report::Report report = build_report({path}, store, outputs.builder_settings());
  Outputs::Outcome outcome;
  if (!report.processes.empty()) {
    const int pid = report.processes[0].header.pid;
    outcome = outputs.deliver(std::move(report), pid, STDERR_FILENO);
  }
  if (!options.save.empty()) {
    save_names({path}, store);
  } else if (outcome.is_written) {
    unlink(path.c_str());
  } else {
    say("the run is kept; read it with: cuguard report " + path);
  }
  return outcome;
}

// The process made no CUDA call. It may be a script, whose children's reports must stay.
std::string_view report_idle(const Options& options, int pid, std::uint64_t started) {
  for (const std::string& path : options.report_paths()) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) {
      continue;
    }
    if (time_of_change(status) > started) return "pass";
  }
  return answer_for(Outputs(options).deliver({}, pid, STDERR_FILENO));
}

void wait_until_gone(const ledger::Header& header) {
  // Without pidfd_open, poll only waits.
  pollfd process{static_cast<int>(syscall(arch::kPidfdOpen, header.pid, 0)), POLLIN, 0};
  constexpr int kPollMilliseconds = 50;
  for (auto status = status_of_process(header.pid);
       status && status->start_ticks == header.start_ticks;
       status = status_of_process(header.pid)) {
    poll(&process, 1, process.fd >= 0 ? -1 : kPollMilliseconds);
  }
}

// Outlives the checked process, and reports for it if it dies without running its exit handlers.
void guard(const Options& options, const std::string& path) {
  const ledger::Header header = ledger::read_header(path);
  // The checked process waits for this one, and for the end of its answer.
  if (!stay_behind()) return;
  dup2(STDIN_FILENO, STDOUT_FILENO);
  wait_until_gone(header);
  if (access(path.c_str(), R_OK) != 0) return;
  const ledger::Header last = ledger::read_header(path);
  if (last.ending != ledger::Ending::exited && (last.flags & ledger::kReported) == 0) {
    report_ledger(options, path);
  }
}

}  // namespace

int serve_library(const Words& request) {
  // The library starts this with all of them blocked.
  const sigset_t no_signals{};
  pthread_sigmask(SIG_SETMASK, &no_signals, nullptr);
  const auto is = [&](std::string_view name, std::size_t operands) {
    return request[0] == name && request.size() == operands + 1;
  };
  const auto number = [&](std::size_t index) { return parse_number(request[index]).value_or(0); };
  const Options options = options_from_environment();
  if (is("check", 0)) {
    print(check(options));
  } else if (is("exit", 1)) {
    print(answer_for(report_ledger(options, request[1])));
  } else if (is("idle", 2)) {
    print(report_idle(options, static_cast<int>(number(1)), number(2)));
  } else if (is("guard", 1)) {
    guard(options, request[1]);
  } else if (is("explain", 3)) {
    explain(options, request[1], static_cast<FindingId>(number(2)), request[3]);
  } else if (is("manual", 0)) {
    print(manual_page());
  } else {
    throw Error("libcuguard.so and this launcher are of different versions");
  }
  return 0;
}

}  // namespace cuguard::cli
