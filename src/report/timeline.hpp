// The lines of the page's chart: memory over time, in steps of one length.
#pragma once

#include <optional>

#include "report/peaks.hpp"

namespace cuguard::report {

struct Line {
  std::string name;
  // The number of a step, and the most that was live in it and in each up to the next entry.
  std::vector<std::pair<std::size_t, std::uint64_t>> levels;
  Peak peak;
};

struct DeviceLines {
  std::size_t device = 0;  // By its place among the physical devices.
  Line total;
  std::vector<Line> kinds;
};

struct Timeline {
  Line total;  // Of all devices.
  std::vector<DeviceLines> devices;
  std::vector<Line> on_host;  // Pinned and registered memory.
};

// Draws up timelines that all span the whole run. It refers to the report.
class Timelines {
 public:
  Timelines(const Report& report, std::size_t most_steps);

  // Of one process, or of all together.
  [[nodiscard]] Timeline of(std::optional<std::size_t> process) const;

  [[nodiscard]] const RunMemory& memory() const { return memory_; }
  [[nodiscard]] const std::vector<PhysicalDevice>& devices() const { return devices_; }
  [[nodiscard]] std::uint64_t step() const { return step_; }  // In nanoseconds.
  [[nodiscard]] std::size_t steps() const { return (memory_.end() - memory_.start()) / step_ + 1; }

 private:
  [[nodiscard]] Line line_of(std::string name, const Held& held) const;
  [[nodiscard]] std::vector<Line> lines_of(const std::map<Space, std::vector<Curve>>& kinds) const;
  [[nodiscard]] std::vector<Line> kinds_on(std::span<const Share> shares) const;
  [[nodiscard]] std::vector<Line> kinds_on_host(std::optional<std::size_t> process) const;

  const Report& report_;
  RunMemory memory_;
  std::vector<PhysicalDevice> devices_;
  std::uint64_t step_;
};

}  // namespace cuguard::report
