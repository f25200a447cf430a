// A report whose processes are given by their series.
#pragma once

#include <algorithm>

#include "report/model.hpp"

namespace cuguard::report {

struct StagedRun {
  static constexpr std::uint64_t kStart = 1'000'000'000;
  static constexpr std::uint64_t kBucket = 10'000;

  // Its times are in buckets.
  Process& add_process(int rank, std::uint64_t start, std::uint64_t length) {
    Process& process = report.processes.emplace_back();
    process.host = "a";
    process.header.rank = rank;
    process.header.pid = 100 + static_cast<int>(report.processes.size());
    process.header.started = kStart + start * kBucket;
    process.header.last_time = length * kBucket - 1;
    return process;
  }

  // Gives the last process a series, whose last bucket holds on. The exact peaks are set as if no
  // two series had their highs together.
  void add_series(const std::vector<std::uint64_t>& highs, int device = 0,
                  Space space = Space::device, std::uint32_t identity = 0) {
    Process& process = report.processes.back();
    ledger::Series series{device, space, {}, kBucket, highs.size() - 1, highs.back(), {}};
    std::ranges::copy(highs, series.highest.begin());
    process.series.push_back(series);
    if (!is_on_device(space)) return;
    auto use = std::ranges::find(process.devices, device, &ledger::Device::device);
    if (use == process.devices.end()) {
      use = process.devices.insert(use, {device, identity, 0, 0, 0, 0, 0});
    }
    use->peak_bytes = std::max(use->peak_bytes, std::ranges::max(highs));
    process.header.peak_bytes = std::max(process.header.peak_bytes, use->peak_bytes);
  }

  Report report;
};

}  // namespace cuguard::report
