#include "runtime/session.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include <fcntl.h>
#include "driver/cuda_driver.hpp"
#include "options/environment.hpp"
#include "os/console.hpp"
#include "os/loader.hpp"
#include "os/process.hpp"
#include "os/ticker.hpp"
#include "report/wording/wording.hpp"
#include "runtime/crash.hpp"
#include "runtime/reporter.hpp"
#include "text/error.hpp"

namespace cuguard::runtime {
namespace {

// What is known of the loaded binaries, for each ledger that this process or a fork of it starts.
using Notes = std::vector<std::function<void(ledger::Writer&)>>;

// Its lock also guards the start of the session.
Locked<Notes, Rank::session>& notes() {
  static auto* instance = new Locked<Notes, Rank::session>();
  return *instance;
}

void add_note(Notes::value_type note) {
  const auto all = notes().lock();
  if (Session* session = Session::if_started()) note(session->ledger);
  all->push_back(std::move(note));
}

constinit std::atomic<int (*)()> exemption = nullptr;

// A process that has become another user may not reach the folder of --save.
const std::string& run_prefix() {
  const Options& options = environment().options;
  const std::string folder = options.run.substr(0, options.run.rfind('/'));
  const bool is_barred = !options.spare_run.empty() &&
                         faccessat(AT_FDCWD, folder.c_str(), W_OK | X_OK, AT_EACCESS) != 0;
  return is_barred ? options.spare_run : options.run;
}

std::string new_ledger_path() {
  const Environment& own = environment();
  std::string prefix = run_prefix();
  if (prefix.empty()) {
    prefix = own.options.save.empty() ? temporary_folder() + "/cuguard" : own.options.save + "/run";
    if (!prefix.starts_with('/')) prefix = fmt::format("{}/{}", own.start_folder, prefix);
    prefix += "-" + host_name();
  }
  // The time tells the programs apart that one process runs with exec.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return fmt::format("{}-{}-{}{}", prefix, getpid(), now, ledger::kExtension);
}

ledger::Storage open_storage() {
  const Environment& own = environment();
  const std::size_t limit = own.options.ledger_mib << 20;
  if (Session::is_exempt()) return ledger::Storage(limit);
  try {
    return {new_ledger_path(), limit};
  } catch (const Error& error) {
    say(fmt::format("{}; process {} will get only a plain report, at its exit", error.what(),
                    getpid()));
    if (own.is_under_launcher()) {
      std::ignore = truncate(fmt::format("{}{}", run_prefix(), ledger::kIntactSuffix).c_str(), 0);
    }
    return ledger::Storage(limit);
  }
}

std::uint32_t ledger_flags(const Options& options) {
  return (options.is_simulated() ? ledger::kSimulated : 0U) |
         (options.emulate ? ledger::kEmulated : 0U) | (options.passive ? ledger::kPassive : 0U) |
         (options.knows_heap() ? ledger::kKnowsHeap : 0U);
}

checks::Settings settings_from(const Options& options, const std::string& ledger_path) {
  const bool runs_kernels = options.emulate || !options.simulate;
  return {
      .is_passive = options.passive,
      .quarantine_bytes = options.quarantine_mib << 20,
      .failing_allocation = options.fail_allocation,
      .failing_site = options.fail_site,
      .kernels = options.passive || !runs_kernels ? KernelChecks::off : options.kernels,
      .proves_launches = options.proofs,
      .streams = options.streams,
      .checks_contents = options.uninitialized && !options.passive,
      .runs_kernels = runs_kernels,
      .is_emulated = options.emulate,
      .explains_faults = options.explain_faults && !options.is_simulated() && !ledger_path.empty(),
      .dump_path = ledger_path + std::string(ledger::kDumpSuffix)};
}

// Looked up before the session's lock is taken, since each waits for the loader. A forked child
// inherits them: another thread may have left the loader's state unfit for use.
struct Lookups {
  stack::FastUnwinder fast = nullptr;
  std::optional<stack::Python> python;
  HostHeap* heap = nullptr;
};

const Lookups& look_up() {
  static constinit std::atomic<const Lookups*> known = nullptr;
  if (known != nullptr) return *known;
  Lookups& found = *new Lookups();
  if (void* library = open_private_library("libunwind.so.8")) {
    found.fast = reinterpret_cast<stack::FastUnwinder>(real_dlsym(library, "unw_backtrace"));
  }
  if (environment().options.python_stacks) {
    found.python =
        stack::Python::find([](const char* name) { return real_dlsym(RTLD_DEFAULT, name); });
  }
  if (environment().options.knows_heap() && !has_own_malloc()) found.heap = find_host_heap();
  known = &found;
  return found;
}

}  // namespace

Session::Session(stack::FastUnwinder fast, std::optional<stack::Python> python, HostHeap* host_heap)
    : options(environment().options),
      ledger(open_storage(), ledger_flags(options)),
      stacks(ledger, fast, python),
      heap(host_heap, stacks),
      checker(settings_from(options, ledger.path()), driver::cuda_driver(), *this, ledger,
              inheritance),
      leaks(options, checker.state(), heap, ledger) {}

Session& Session::start() {
  const int saved_errno = errno;
  const NoCancellation no_cancellation;
  const Lookups& lookups = look_up();
  Session* created = nullptr;
  if (const auto pending = notes().lock(); if_started() == nullptr) {
    try {
      created = new Session(lookups.fast, lookups.python, lookups.heap);
    } catch (const Error& error) {
      stop(error.what());
    }
    for (const auto& note : *pending) note(created->ledger);
    current_.store(created, std::memory_order_release);
  }
  if (created != nullptr) {
    install_crash_handler();
    if (!environment().is_under_launcher()) start_guardian(created->ledger.path());
  }
  errno = saved_errno;
  return *if_started();
}

void Session::before_fork() { notes().mutex().lock(); }

void Session::after_fork(bool in_child) {
  if (in_child) current_ = nullptr;
  notes().mutex().unlock();
}

void Session::note_driver_only_view(const std::string& module, const std::string& reason) {
  add_note([=](ledger::Writer& ledger) { ledger.add_view(module, reason); });
}

void Session::note_framework(std::string_view name, PoolView view) {
  add_note([=](ledger::Writer& ledger) { ledger.add_framework(name, view); });
}

void Session::hand_ledger_to(uid_t user) {
  const Session* session = if_started();
  if (session == nullptr || session->ledger.pid() != getpid() || geteuid() != 0) return;
  const int saved_errno = errno;
  std::ignore = lchown(session->ledger.path().c_str(), user, static_cast<gid_t>(-1));
  errno = saved_errno;
}

void Session::set_exemption(int (*is_exempt)()) { exemption = is_exempt; }

bool Session::is_exempt() {
  const auto ask = exemption.load();
  return ask != nullptr && ask() != 0;
}

FindingId Session::report(const Finding& found) {
  Finding finding = found;
  checker.state().lacks.excuse(finding);
  const FindingId id = ledger.add_finding(finding);
  // A fault of the CPU stops a debugger by itself.
  const bool is_fault =
      finding.facts.use() == Use::cpu_read || finding.facts.use() == Use::cpu_write;
  if (options.halt_on_error && finding.severity == Severity::error && !is_fault) {
    say(fmt::format("halting at the first error: {}: {}", name_of(finding.kind),
                    wording::put_in_words(finding).message));
    raise(SIGTRAP);
  }
  return id;
}

void Session::note_unexplained_faults(std::string_view reason) {
  say(fmt::format("--explain-faults is off in process {}, since {}", getpid(), reason));
}

void Session::sample_device(int device, const driver::MemoryInfo& info, std::uint64_t tracked) {
  ledger.sample_device({device, info.identity, 0, 0, info.total,
                        info.total - std::min(info.available, info.total), tracked});
}

void Session::sample_pool(int device, const driver::PoolUsage& usage, bool is_default) {
  ledger.sample_pool({usage.pool, device, is_default ? 1U : 0U, usage.reserved, usage.used});
}

void Session::watch_exit() {
  std::atexit([] {
    // A signal's handler may call exit while this thread holds a lock, or one of the driver's.
    if (locks_held != 0 || checks::Call::is_any_running()) return;
    if (Session* session = if_started()) session->tell("", nullptr, events::Exit{});
  });
}

bool Session::keep_calling(std::function<void()> work) {
  const bool has_started = repeat_for_ever(std::chrono::milliseconds(20), std::move(work));
  if (!has_started) {
    say("cannot start a thread, so what kernels find is recorded only at the next sync");
  }
  return has_started;
}

}  // namespace cuguard::runtime
