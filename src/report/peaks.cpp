#include "report/peaks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "text/quantities.hpp"
#include "text/strings.hpp"

namespace cuguard::report {

std::map<int, std::uint64_t> peak_by_device(const Report& report) {
  std::map<int, std::uint64_t> peaks;
  for (const Process& process : report.processes) {
    for (const ledger::Device& device : process.devices) {
      peaks[device.device] = std::max(peaks[device.device], device.peak_bytes);
    }
  }
  return peaks;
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
  std::vector<std::string> peaks;
  for (const auto& [device, bytes] : peak_by_device(report)) {
    peaks.push_back(fmt::format("{} on device {}", format_bytes(bytes), device));
  }
  return peaks.empty() ? "" : "peak " + join(peaks, ", ");
}

}  // namespace cuguard::report
