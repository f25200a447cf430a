#include "report/model.hpp"

#include <algorithm>

#include "os/process.hpp"
#include "os/signals.hpp"
#include "report/folding.hpp"
#include "report/wording/wording.hpp"

namespace cuguard::report {

const Frame* Stack::top() const {
  const auto own = std::find_if(shown.begin(), shown.end(),
                                [](const Frame* frame) { return !is_installed(*frame); });
  if (own != shown.end()) return *own;
  return shown.empty() ? nullptr : shown.front();
}

void Finding::stand_for(Finding& repeat) {
  ranks.merge(repeat.ranks);
  processes.merge(repeat.processes);
  is_shown &= repeat.is_shown;
}

void Finding::take_over(cuguard::Finding found) {
  auto [words, remedy] = wording::put_in_words(found);
  kind = found.kind;
  message = std::move(words);
  fix = std::move(remedy);
  count = found.count;
  bytes = found.bytes;
  facts = std::move(found.facts);
}

void Usage::add(const Usage& part) {
  is_growing |= part.is_growing;
  live_count += part.live_count;
  live_bytes += part.live_bytes;
  peak_count += part.peak_count;
  peak_bytes += part.peak_bytes;
  bytes_at_peak += part.bytes_at_peak;
  total_count += part.total_count;
  total_bytes += part.total_bytes;
  oldest_age = std::max(oldest_age, part.oldest_age);
}

std::uint64_t Report::count(Severity severity) const {
  return std::count_if(findings.begin(), findings.end(),
                       [&](const Finding& f) { return f.severity == severity; }) +
         (severity == Severity::error ? dropped_errors : 0);
}

std::uint64_t Report::count(Kind kind) const {
  return std::count_if(findings.begin(), findings.end(),
                       [&](const Finding& f) { return f.kind == kind; });
}

std::uint64_t Report::count_leaks() const {
  return std::ranges::count_if(findings, &Finding::is_failing_leak);
}

std::uint64_t Report::leaked_bytes() const {
  std::uint64_t bytes = 0;
  for (const Finding& finding : findings) bytes += finding.is_failing_leak() ? finding.bytes : 0;
  return bytes;
}

std::string describe_ending(const Process& process) {
  switch (process.header.ending) {
    case ledger::Ending::exited:
      return process.header.has_finished()
                 ? "exited"
                 : "failed after the simulated device had left work undone";
    case ledger::Ending::signaled:
      return "killed by " + name_of_signal(process.header.signal);
    case ledger::Ending::abrupt:
      return "ended by _exit or exec";
    case ledger::Ending::snapshot:
      return "running when the snapshot was taken";
    case ledger::Ending::none:
      break;
  }
  if (process.is_running) return "still running";
  return process.host == host_name() ? "ended without running its exit handlers"
                                     : "not known to have ended";
}

}  // namespace cuguard::report
