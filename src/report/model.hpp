// A run, as every renderer sees it: merged over its processes, with its frames named.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ledger/format.hpp"
#include "symbolize/frame.hpp"

namespace cuguard::report {

using symbolize::Frame;
using Frames = std::vector<const Frame*>;

struct Owner {
  // A framework, a vendor library, or the file name of the program's binary.
  std::string name = "unknown";
  bool keeps_until_exit = false;
};

struct Stack {
  Frames all;
  Frames shown;  // Without CUDA's, libc's and other plumbing.
  Owner caller{};

  // Where a user would look first: the innermost frame that is not an installed package's.
  [[nodiscard]] const Frame* top() const;
};

inline const Stack kNoStack;

struct Holder {
  std::string owner;
  const Stack* stack = &kNoStack;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
};

struct Finding {
  // Its kind, its numbers and facts, and the words for those.
  void take_over(cuguard::Finding found);
  // It also stands for `repeat`, in the ranks and processes that had that.
  void stand_for(Finding& repeat);

  Kind kind = Kind::leak;
  Severity severity = Severity::error;
  std::string message;
  std::string fix;
  Facts facts;
  std::string api;    // For findings about a site.
  std::string owner;  // For `cached`.
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::uint64_t time = 0;  // Nanoseconds since 1970. Zero for what is found at the end.
  const Stack* stack = &kNoStack;
  std::map<Role, const Stack*> other_stacks;
  std::vector<const Stack*> failed_at;  // The forced failures after which it happened.
  std::vector<Holder> holders;          // For `out-of-memory` and `over-budget`.
  std::set<int> ranks;
  std::set<std::size_t> processes;  // Those of the report that have it, by their place there.
  bool is_shown = false;            // A test has printed it.

  [[nodiscard]] bool is_about_a_site() const { return !api.empty(); }
  [[nodiscard]] bool is_failing_leak() const {
    return kind == Kind::leak && severity == Severity::error;
  }
  [[nodiscard]] const Stack& stack_of(Role role) const {
    return other_stacks.contains(role) ? *other_stacks.at(role) : kNoStack;
  }
};

// One that ran without checks at any launch counts as unchecked.
struct LaunchedKernel {
  Omission omission = Omission::none;
  std::string detail;
};

// What a site holds, in one process or added up over all.
struct Usage {
  void add(const Usage& part);

  bool is_growing = false;
  std::uint64_t live_count = 0;
  std::uint64_t live_bytes = 0;
  std::uint64_t peak_count = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t bytes_at_peak = 0;  // When its process was at its own peak.
  std::uint64_t total_count = 0;
  std::uint64_t total_bytes = 0;
  std::uint64_t oldest_age = 0;  // In nanoseconds.
};

struct Site : Usage {
  // All that sets it apart, but its stack.
  [[nodiscard]] std::string kind() const { return resource + "/" + api + "/" + label + "/"; }

  std::string resource;
  std::string api;
  std::string label;
  std::string owner;
  const Stack* stack = &kNoStack;
  bool is_on_device = false;
  bool is_memory = true;
  bool is_judged = true;
  std::map<std::size_t, Usage> by_process{};  // By its place in the report.
};

struct Process {
  ledger::Header header{};
  std::string host;
  std::string command;
  bool is_running = false;
  std::vector<ledger::Device> devices;
  std::vector<ledger::Pool> pools;
  std::vector<ledger::Series> series;
  // Of frameworks' pools; the peak is that of the memory in use.
  std::set<std::string> frameworks = {};
  PoolBytes pools_now = {};
  PoolBytes pools_at_peak = {};
};

struct SuppressionUse {
  std::string place;  // "file:line"
  std::string text;
  std::uint64_t findings = 0;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
};

struct Report {
  std::vector<Finding> findings;  // Errors as they happened, leaks by size, warnings, notes.
  std::vector<Site> sites;        // Only if they were asked for.
  std::vector<Process> processes;
  std::vector<SuppressionUse> suppressions;
  std::set<std::string> driver_only;  // Binaries whose runtime calls were not seen.
  std::uint32_t unmet_needs = 0;      // A mask of DriverNeeds.
  std::map<std::string, PoolView> frameworks;
  std::map<std::string, LaunchedKernel> kernels;  // By symbol.
  std::set<std::string> skipped_maths;            // Library functions, by the emulator.
  std::vector<std::string> notices;
  std::uint64_t leaks_taken_back = 0;
  std::uint64_t reruns = 0;
  std::uint64_t calls = 0;
  std::uint64_t dropped_stacks = 0;
  std::uint64_t dropped_sites = 0;
  std::uint64_t dropped_findings = 0;
  std::uint64_t dropped_errors = 0;
  std::uint64_t cut_stacks = 0;
  bool is_simulated = false;
  bool is_emulated = false;
  std::string gap;  // Why the run may have had bugs that were not recorded. Such a run fails.

  [[nodiscard]] std::uint64_t count(Severity severity) const;
  [[nodiscard]] std::uint64_t count(Kind kind) const;
  // Both leave out the leaks that are only notes.
  [[nodiscard]] std::uint64_t count_leaks() const;
  [[nodiscard]] std::uint64_t leaked_bytes() const;
};

// "exited", "still running", "killed by SIGKILL", ...
std::string describe_ending(const Process& process);

}  // namespace cuguard::report
