#include "report/peaks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/quantities.hpp"
#include "text/strings.hpp"

namespace cuguard::report {

RunMemory::RunMemory(const Report& report) : report_(report) {
  if (report.processes.empty()) return;
  start_ = UINT64_MAX;
  for (const Process& process : report.processes) {
    const ledger::Header& header = process.header;
    start_ = std::min(start_, header.started);
    ends_.push_back(std::max(header.started, header.started + header.last_time));
  }
  // A process that is killed cannot note when. It lived at least until its last finding.
  for (const Finding& finding : report.findings) {
    for (const std::size_t process : finding.processes) {
      ends_.at(process) = std::max(ends_.at(process), finding.time);
    }
  }
  end_ = std::ranges::max(ends_);
}

Curve RunMemory::sum_of(std::size_t process,
                        const std::function<bool(const ledger::Series&)>& is_wanted,
                        std::uint64_t most) const {
  const Process& owner = report_.processes[process];
  std::vector<Curve> parts;
  for (const ledger::Series& series : owner.series) {
    if (is_wanted(series)) parts.push_back(curve_of(series, owner.header.started, ends_[process]));
  }
  return total_of(parts, most);
}

// The highs of two series in one bucket need not have coincided, but the exact peak bounds them.
Curve RunMemory::curve_on(const Share& share) const {
  const auto is_wanted = [&](const ledger::Series& series) {
    return series.device == share.device->device && is_on_device(series.space);
  };
  return sum_of(share.process, is_wanted, share.device->peak_bytes);
}

Held RunMemory::held_by(std::span<const Share> shares) const {
  std::map<std::size_t, std::vector<Share>> by_process;
  for (const Share& share : shares) by_process[share.process].push_back(share);

  std::vector<Curve> curves;
  std::uint64_t highest_alone = 0;
  for (const auto& [process, own] : by_process) {
    const std::uint64_t exact =
        own.size() == 1 ? own[0].device->peak_bytes : report_.processes[process].header.peak_bytes;
    std::vector<Curve> parts;
    for (const Share& share : own) parts.push_back(curve_on(share));
    curves.push_back(total_of(parts, exact));
    highest_alone = std::max(highest_alone, exact);
  }

  Curve sum = total_of(curves);
  const Level top = top_of(sum);
  // A ledger that was full may lack a series.
  if (top.bytes < highest_alone) return {std::move(sum), {highest_alone, 0, 1}};
  const auto holders = std::ranges::count_if(
      curves, [&](const Curve& curve) { return highest_between(curve, top.time, top.time) != 0; });
  return {std::move(sum), {top.bytes, top.time, static_cast<std::size_t>(holders)}};
}

std::map<int, std::uint64_t> peak_by_rank(const Report& report) {
  std::map<int, std::uint64_t> peaks;
  for (const Process& process : report.processes) {
    const ledger::Header& header = process.header;
    if (header.rank >= 0) peaks[header.rank] = std::max(peaks[header.rank], header.peak_bytes);
  }
  return peaks;
}

std::string describe_peaks(const Report& report) {
  const RunMemory memory(report);
  std::vector<std::string> phrases;
  std::vector<std::uint64_t> sizes;
  std::set<std::size_t> users;
  for (const PhysicalDevice& device : physical_devices(report)) {
    const Peak peak = memory.held_by(device.shares).peak;
    sizes.push_back(peak.bytes);
    phrases.push_back(fmt::format(
        "{} on {}{}", format_bytes(peak.bytes), device.name,
        peak.processes > 1 ? fmt::format(" ({} processes together)", peak.processes) : ""));
    for (const Share& share : device.shares) users.insert(share.process);
  }
  constexpr std::size_t kMostDevices = 8;
  if (users.size() > 1 && phrases.size() > kMostDevices) {
    return fmt::format("peak {}, the highest of {} devices",
                       phrases[std::ranges::max_element(sizes) - sizes.begin()], phrases.size());
  }
  return phrases.empty() ? "" : "peak " + join(phrases, ", ");
}

std::string describe_pools(const Report& report) {
  const auto figures_of = [](const Process& process) {
    return process.is_running ? process.pools_now : process.pools_at_peak;
  };
  std::vector<const Process*> users;
  for (const Process& process : report.processes) {
    if (!process.frameworks.empty()) users.push_back(&process);
  }
  if (users.empty()) return {};
  const Process& most = *std::ranges::max(
      users, {}, [&](const Process* process) { return figures_of(*process).tensors; });
  const auto [tensors, reserved, outside] = figures_of(most);
  return fmt::format(
      "{}{}, {} in {}'s tensors ({} reserved) and {} outside the pool{}",
      most.is_running ? "now" : "at the peak of use",
      users.size() > 1 ? fmt::format(" in process {}", most.header.pid) : "", format_bytes(tensors),
      join(std::vector(most.frameworks.begin(), most.frameworks.end()), "'s and "),
      format_bytes(reserved), format_bytes(outside), most.frameworks.size() > 1 ? "s" : "");
}

}  // namespace cuguard::report
