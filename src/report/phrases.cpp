#include "report/phrases.hpp"

#include <fmt/format.h>

#include <array>

#include "model/driver_needs.hpp"
#include "report/peaks.hpp"
#include "report/wording/wording.hpp"
#include "text/quantities.hpp"
#include "text/signature.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

// By Role.
constexpr std::array<std::string_view, kRoleCount> kFields{
    "stack",          "freed_at",   "allocated_at",      "launched_at",          "kernel_stack",
    "stream_made_at", "raced_with", "raced_launched_at", "raced_stream_made_at", "kept_by"};

std::string describe_findings(const Report& report) {
  const std::uint64_t errors = report.count(Severity::error);
  const std::uint64_t leaks = report.count_leaks();
  std::string text = errors == 0 ? "no errors" : counted(errors, "error");
  text += leaks == 0 ? ", no leaks" : ", including " + counted(leaks, "leak");
  if (report.leaked_bytes() != 0) text += fmt::format(" ({})", format_bytes(report.leaked_bytes()));
  if (const std::uint64_t warnings = report.count(Severity::warning)) {
    text += ", " + counted(warnings, "warning");
  }
  if (const std::uint64_t spared = report.count(Kind::leak) - leaks) {
    text += fmt::format(", {} reachable", spared);
  }
  std::uint64_t suppressed = 0;
  for (const SuppressionUse& use : report.suppressions) suppressed += use.findings;
  return suppressed != 0 ? fmt::format("{}, {} suppressed", text, suppressed) : text;
}

std::string describe_kernels(const Report& report) {
  std::map<Omission, std::size_t> counts;
  for (const auto& [symbol, kernel] : report.kernels) ++counts[kernel.omission];
  const std::size_t checked = counts[Omission::none];
  counts.erase(Omission::none);
  if (counts.empty()) return counted(checked, "kernel") + " checked";
  std::vector<std::string> reasons;
  reasons.reserve(counts.size());
  for (const auto& [omission, count] : counts) {
    reasons.push_back(fmt::format("{} with {}", count, wording::reason_for(omission)));
  }
  return fmt::format("{} of {} checked (unchecked: {})", checked,
                     counted(report.kernels.size(), "kernel"), join(reasons, ", "));
}

std::string describe_emulation(const Report& report) {
  std::vector<std::string> skipped;
  const auto kernels = std::ranges::count_if(
      report.kernels, [](const auto& entry) { return is_skipped(entry.second.omission); });
  if (kernels != 0) skipped.push_back(counted(kernels, "kernel"));
  if (!report.skipped_maths.empty()) {
    skipped.push_back(counted(report.skipped_maths.size(), "library function"));
  }
  return fmt::format("emulated on the simulated device{}{}",
                     skipped.empty() ? "" : ", which skipped ", join(skipped, " and "));
}

void add_skipped_work(const Report& report, std::vector<std::string>& notices) {
  for (const auto& [symbol, kernel] : report.kernels) {
    if (!is_skipped(kernel.omission)) continue;
    notices.push_back(fmt::format(
        "kernel {} was skipped: {}{}", parse_signature(demangle(symbol)).name,
        kernel.detail.empty() ? "it has no PTX" : "the emulator does not model ", kernel.detail));
  }
  if (!report.skipped_maths.empty()) {
    notices.push_back(
        "library maths was skipped: " +
        join(std::vector(report.skipped_maths.begin(), report.skipped_maths.end()), ", "));
  }
}

void add_notices_on_leaks(const Report& report, std::vector<std::string>& notices) {
  std::uint32_t flags = 0;
  for (const Process& process : report.processes) flags |= process.header.flags;
  if ((flags & ledger::kKnowsHeap) == 0 && report.count_leaks() != 0) {
    notices.emplace_back(
        "to tell lost blocks from those that are still pointed to, run with --host-heap");
  }
  constexpr auto kCauses = std::to_array<std::pair<ledger::Flag, std::string_view>>({
      {ledger::kHeapUnseen,
       "the program has a malloc of its own, or calls its allocator in a way that is not followed"},
      {ledger::kThreadsUnstopped,
       "the program's threads could not be stopped: ptrace is forbidden, or a debugger has them"},
      {ledger::kDeviceUnread, "device memory that may point to them could not be read"},
  });
  for (const auto& [flag, cause] : kCauses) {
    if ((flags & flag) == 0) continue;
    notices.push_back(
        fmt::format("some blocks are not known to be lost or reachable, since {}", cause));
  }
  if (report.leaks_taken_back != 0) {
    notices.push_back(fmt::format(
        "taken back, since all of it was released later: {} found at the end of a test or at a "
        "checkpoint; make a cache or a pool {}",
        counted(report.leaks_taken_back, "leak"), wording::kWhileKept));
  }
}

std::string describe_dropped(const Report& report) {
  std::vector<std::string> parts;
  if (report.dropped_findings != 0) parts.push_back(counted(report.dropped_findings, "finding"));
  if (report.dropped_sites != 0) parts.push_back(counted(report.dropped_sites, "site"));
  if (report.dropped_stacks != 0) parts.push_back(counted(report.dropped_stacks, "stack"));
  if (report.cut_stacks != 0) {
    parts.push_back("the outer frames of " + counted(report.cut_stacks, "deep stack"));
  }
  return join(parts, ", ");
}

}  // namespace

std::string describe_place(const Frame* frame) {
  if (frame == nullptr) return "an unrecorded place";
  if (frame->line != 0) return fmt::format("{}:{}", file_name_of(frame->file), frame->line);
  if (frame->module == symbolize::kKernelModule) return "no line";
  return fmt::format("{}{}{}", file_name_of(frame->module), frame->module.empty() ? "" : "+",
                     format_address(frame->offset));
}

std::string describe_ranks(const std::set<int>& ranks) {
  std::vector<std::string> runs;
  for (auto rank = ranks.begin(); rank != ranks.end(); ++rank) {
    const int first = *rank;
    while (std::next(rank) != ranks.end() && *std::next(rank) - 1 == *rank) ++rank;
    runs.push_back(first == *rank ? std::to_string(first) : fmt::format("{}-{}", first, *rank));
  }
  return join(runs, ", ");
}

std::vector<TitledStack> stacks_of(const Finding& finding) {
  std::vector<TitledStack> stacks;
  const auto add = [&](Role role, const Stack* stack) {
    stacks.push_back({wording::title_of(finding.kind, finding.facts, role),
                      kFields.at(static_cast<std::size_t>(role)), stack});
  };
  add(Role::kernel, &finding.stack_of(Role::kernel));
  add(Role::here, finding.stack);
  // In the order in which they are of use.
  const bool is_overrun = finding.kind == Kind::buffer_overrun;
  std::vector roles{is_overrun ? Role::allocated : Role::freed,
                    is_overrun ? Role::freed : Role::allocated, Role::launched};
  if (finding.kind == Kind::stream_race) {
    roles = {Role::launched,       Role::stream,       Role::raced,
             Role::raced_launched, Role::raced_stream, Role::allocated};
  }
  roles.push_back(Role::keeper);
  for (const Role role : roles) add(role, &finding.stack_of(role));
  if (!finding.failed_at.empty()) {
    stacks.push_back(
        {"in a run where this allocation was made to fail", "failed_at", finding.failed_at[0]});
  }
  std::erase_if(stacks, [](const TitledStack& entry) { return entry.stack->shown.empty(); });
  return stacks;
}

std::string name_of_release(int release) {
  return fmt::format("CUDA {}.{}", release / 1000, release % 1000 / 10);
}

std::string describe_unmet(std::uint32_t needs) {
  std::vector<std::string> names;
  int release = 0;
  for (const DriverNeedRow& row : kDriverNeeds) {
    if ((needs & bit_of(row.need)) == 0) continue;
    names.emplace_back(row.name);
    release = std::max(release, row.release);
  }
  return fmt::format("off without a driver for {}: {}", name_of_release(release),
                     join(names, ", "));
}

std::string summarize(const Report& report) {
  std::vector<std::string> parts;
  if (!report.gap.empty()) parts.push_back("INCOMPLETE, since " + report.gap);
  if (report.calls == 0 && report.findings.empty()) {
    parts.emplace_back("no CUDA call was seen, so nothing was checked");
    return join(parts, "; ");
  }
  parts.push_back(describe_findings(report));
  if (const std::string peaks = describe_peaks(report); !peaks.empty()) parts.push_back(peaks);
  if (const std::string pools = describe_pools(report); !pools.empty()) parts.push_back(pools);
  for (const auto& [name, view] : report.frameworks) {
    if (view == PoolView::tensors) continue;
    parts.push_back(fmt::format("this version of {} is not known, so {}", name,
                                view == PoolView::segments ? "only its pool's segments were seen"
                                                           : "its tensors' sizes are rounded up"));
  }
  const std::size_t processes = report.processes.size();
  parts.push_back(fmt::format("{} checked{}", counted(report.calls, "CUDA call"),
                              processes > 1 ? " in " + counted(processes, "process") : ""));
  if (!report.kernels.empty()) parts.push_back(describe_kernels(report));
  if (report.unmet_needs != 0) parts.push_back(describe_unmet(report.unmet_needs));
  if (report.reruns != 0) {
    parts.push_back(counted(report.reruns, "allocation site") + " made to fail");
  }
  if (report.is_emulated) {
    parts.push_back(describe_emulation(report));
  } else if (report.is_simulated) {
    parts.emplace_back("on the simulated device, which executes no kernels or library maths");
  }
  if (!report.driver_only.empty()) {
    constexpr std::size_t kMostNamed = 3;
    const std::vector<std::string> names(report.driver_only.begin(), report.driver_only.end());
    parts.push_back("driver calls only for " + (names.size() <= kMostNamed
                                                    ? join(names, ", ")
                                                    : fmt::format("{} binaries", names.size())));
  }
  if (const std::string dropped = describe_dropped(report); !dropped.empty()) {
    parts.push_back("dropped at a limit: " + dropped);
  }
  return join(parts, "; ");
}

std::vector<std::string> notices_of(const Report& report) {
  std::vector<std::string> notices = report.notices;
  add_skipped_work(report, notices);
  add_notices_on_leaks(report, notices);
  std::map<std::string, std::vector<int>> by_ending;
  for (const Process& process : report.processes) {
    const ledger::Header& header = process.header;
    if (header.has_finished()) continue;
    const bool is_traced =
        (header.flags & ledger::kTracedAtEnd) != 0 && header.ending != ledger::Ending::exited;
    by_ending[fmt::format("{}, so {} called a leak", describe_ending(process),
                          is_traced ? "only what is lost there is" : "what is alive there is not")]
        .push_back(header.pid);
  }
  for (const auto& [ending, pids] : by_ending) {
    notices.push_back(fmt::format(
        "{}: {}",
        pids.size() == 1 ? fmt::format("process {}", pids[0]) : counted(pids.size(), "process"),
        ending));
  }
  return notices;
}

}  // namespace cuguard::report
