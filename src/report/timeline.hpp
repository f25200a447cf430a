// Memory over time for a whole run, on one clock.
#pragma once

#include "report/model.hpp"

namespace cuguard::report {

struct Timeline {
  std::uint64_t start = 0;  // Nanoseconds since 1970.
  std::uint64_t step = 1;
  // For each device and space, the most that was live in each step, added up over the processes.
  std::map<std::pair<int, Space>, std::vector<std::uint64_t>> bytes;
};

Timeline make_timeline(const std::vector<Process>& processes, std::size_t steps);

}  // namespace cuguard::report
