#include "report/timeline.hpp"

#include <algorithm>

namespace cuguard::report {
namespace {

// Times count from the start of the series' process.
std::uint64_t highest_between(const ledger::Series& series, std::uint64_t from, std::uint64_t to) {
  const std::uint64_t last = to / series.bucket_width;
  std::uint64_t highest = last > series.last_bucket ? series.bytes : 0;
  for (std::uint64_t bucket = from / series.bucket_width;
       bucket <= std::min(last, series.last_bucket); ++bucket) {
    highest = std::max(highest, series.highest.at(bucket));
  }
  return highest;
}

}  // namespace

Timeline make_timeline(const std::vector<Process>& processes, std::size_t steps) {
  Timeline timeline;
  if (processes.empty()) return timeline;
  timeline.start = UINT64_MAX;
  std::uint64_t end = 0;
  for (const Process& process : processes) {
    timeline.start = std::min(timeline.start, process.header.started);
    end = std::max(end, process.header.started + process.header.last_time);
  }
  timeline.step = (end - timeline.start) / steps + 1;

  for (const Process& process : processes) {
    const std::uint64_t delay = process.header.started - timeline.start;
    for (const ledger::Series& series : process.series) {
      std::vector<std::uint64_t>& bytes = timeline.bytes[{series.device, series.space}];
      bytes.resize(steps);
      for (std::size_t i = 0; i < steps; ++i) {
        const std::uint64_t from = i * timeline.step;
        const std::uint64_t to = from + timeline.step - 1;
        if (to < delay || from > delay + process.header.last_time) continue;
        bytes[i] += highest_between(series, std::max(from, delay) - delay, to - delay);
      }
    }
  }
  return timeline;
}

}  // namespace cuguard::report
