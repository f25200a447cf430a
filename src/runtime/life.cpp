#include "runtime/life.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "model/vendor.hpp"
#include "options/environment.hpp"
#include "os/arena.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "runtime/plain_report.hpp"
#include "runtime/reporter.hpp"
#include "runtime/session.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace cuguard::runtime {
namespace {

bool is_simulator_loaded() {
  const auto modules = elf::loaded_modules();
  return std::any_of(modules.begin(), modules.end(), [](const elf::Module* module) {
    return file_name_of(module->path) == kSimulatorFile;
  });
}

// Only preloading puts the hooks first and the simulated device in the driver's place.
void restart_preloaded() {
  Variables variables = own_variables();
  if (std::exchange(variables["CUGUARD_RESTARTED"], std::to_string(getpid())) ==
      std::to_string(getpid())) {
    stop("cannot preload itself into this program; is it set-user-id?");
  }
  environment().installation.add_preloads(variables, environment().options);
  const std::string program = own_program_path();
  execve(program.c_str(), to_argv(own_arguments()).data(),
         to_argv(to_assignments(variables)).data());
  stop(fmt::format("cannot restart {}: {}", program, describe_errno()));
}

bool names_files(const Options& options) {
  return !(options.json + options.html + options.sarif + options.log_file + options.save +
           options.generate_suppressions)
              .empty() ||
         !options.suppressions.empty();
}

// A program that a checked program starts is not told that it made no CUDA call: scripts start
// many.
bool is_outermost() {
  if (getpid() != environment().first_pid) return false;
  return std::ranges::none_of(files_mapped_by(getppid()), [](const std::string& file) {
    return contains(file, "/libcuguard.so");
  });
}

// These return whether the run fails.
bool report_no_calls() {
  const Environment& own = environment();
  if (own.is_under_launcher() || !is_outermost() || Session::is_exempt()) return false;
  const auto answer = ask_reporter({"idle", std::to_string(getpid()), std::to_string(own.started)});
  if (answer) return *answer != "pass";
  say("no CUDA call was seen, so nothing was checked");
  return own.options.require_cuda;
}

bool report_session(Session& session) {
  const Environment& own = environment();
  if (Session::is_exempt()) {
    session.ledger.set_flag(ledger::kDismissed);
    return false;
  }
  session.leaks.record_at_end(CUGUARD_RETURN_SLOT, Exit::orderly);
  session.ledger.end(ledger::Ending::exited);
  const std::string& path = session.ledger.path();
  // A launcher that has not waited this long has taken the file with it.
  const bool is_left_behind = own.is_under_launcher() && !path.empty();
  if (is_left_behind && (access(path.c_str(), F_OK) == 0 || errno != ENOENT)) return false;
  if (!path.empty() && !is_left_behind) {
    const auto answer = ask_reporter({"exit", path});
    if (answer && !answer->empty()) return *answer != "pass";
    say(fmt::format("cannot run {} to write the full report", own.installation.launcher()));
    if (own.options.save.empty()) unlink(path.c_str());
  }
  const PlainReport report =
      make_plain_report(ledger::parse(session.ledger.contents(), path), own.options);
  if (is_left_behind && !report.fails) return false;
  write_all(Console().descriptor(), report.text);
  const bool has_limits = own.options.max_peak || own.options.fail_on_growth;
  return report.fails || path.empty() || names_files(own.options) || has_limits;
}

// Registered before the C library registers the libraries' destructors, so it runs after them.
void end_process(int status, void* /*unused*/) {
  // A signal's handler has called exit from the middle of cuguard's own work. The launcher or the
  // guardian will report, as after any sudden end.
  if (locks_held != 0) return;
  const NoCancellation no_cancellation;
  // The program's output belongs before the report.
  if (!environment().is_under_launcher()) std::fflush(stdout);
  Session* session = Session::if_started();
  if (session != nullptr && (status & 0xff) != 0 &&
      session->checker.state().lacks.may_have_misled()) {
    session->ledger.set_flag(ledger::kGaveUp);
  }
  const bool fails = session != nullptr ? report_session(*session) : report_no_calls();
  const auto failure = static_cast<int>(environment().options.error_exitcode);
  // glibc lets an exit handler call exit: it runs the remaining handlers, with the new status.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the process is exiting already.
  if (fails && (status & 0xff) == 0 && failure != 0) std::exit(failure);
}

void hear_of_exit(Exit exit, arch::ReturnSlot caller) {
  Session* session = Session::if_started();
  // The child of a vfork has its parent's session.
  if (session == nullptr || locks_held != 0 || session->ledger.pid() != getpid() ||
      Session::is_exempt()) {
    return;
  }
  const int saved_errno = errno;
  if (exit == Exit::abrupt) {
    session->leaks.record_at_end(caller, exit);
  } else {
    session->leaks.trace_before_exit(caller);
  }
  errno = saved_errno;
}

void before_fork() {
  Session::before_fork();
  elf::before_fork();
  arena::before_fork();
}

template <bool kInChild>
void after_fork() {
  arena::after_fork();
  elf::after_fork(kInChild);
  Session::after_fork(kInChild);
}

}  // namespace

void report_crash(Session& session) {
  const std::string& path = session.ledger.path();
  if (!path.empty() && ask_reporter({"exit", path})) session.ledger.set_flag(ledger::kReported);
}

void begin_process(bool hooks_come_first) {
  Console::remember();
  const Environment& own = environment();
  HostHeap* const heap = own.options.knows_heap() ? find_host_heap() : nullptr;
  try {
    if (!hooks_come_first || (own.options.is_simulated() && !is_simulator_loaded()) ||
        (own.options.knows_heap() && heap == nullptr)) {
      restart_preloaded();
    }
  } catch (const Error& error) {
    stop(error.what());
  }
  if (own.options.fail_each_allocation) {
    stop(
        "fail-allocation=each reruns the program, so it needs the launcher: "
        "cuguard --fail-allocation each -- PROGRAM");
  }
  if (!own.is_under_launcher() && names_files(own.options) && ask_reporter({"check"}) == "fail") {
    _exit(kUsageStatus);
  }
  pthread_atfork(before_fork, after_fork<false>, after_fork<true>);
  on_exit(end_process, nullptr);
  if (heap != nullptr) heap->listen(hear_of_exit);
}

}  // namespace cuguard::runtime
