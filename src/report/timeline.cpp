#include "report/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cuguard::report {
namespace {

constexpr std::uint64_t kShortestStep = 1000;

bool is_on_host(Space space) { return !is_on_device(space) && space != Space::tensor; }

std::set<Space> spaces_of(const Process& process) {
  std::set<Space> spaces;
  for (const ledger::Series& series : process.series) spaces.insert(series.space);
  return spaces;
}

}  // namespace

Timelines::Timelines(const Report& report, std::size_t most_steps)
    : report_(report),
      memory_(report),
      devices_(physical_devices(report)),
      step_(std::max((memory_.end() - memory_.start()) / most_steps + 1, kShortestStep)) {}

Line Timelines::line_of(std::string name, const Held& held) const {
  Line line{std::move(name), {}, held.peak};
  for (std::size_t i = 0; i < steps(); ++i) {
    const std::uint64_t from = memory_.start() + i * step_;
    const std::uint64_t bytes = highest_between(held.curve, from, from + step_ - 1);
    if (i == 0 || bytes != line.levels.back().second) line.levels.emplace_back(i, bytes);
  }
  return line;
}

std::vector<Line> Timelines::lines_of(const std::map<Space, std::vector<Curve>>& kinds) const {
  std::vector<Line> lines;
  for (const auto& [space, curves] : kinds) {
    const Curve sum = total_of(curves);
    const Level top = top_of(sum);
    if (top.bytes == 0) continue;
    lines.push_back(line_of(
        space == Space::tensor ? "of that, in tensors" : fmt::format("{} memory", name_of(space)),
        {sum, {top.bytes, top.time}}));
  }
  return lines;
}

std::vector<Line> Timelines::kinds_on(std::span<const Share> shares) const {
  std::map<Space, std::vector<Curve>> kinds;
  for (const Share& share : shares) {
    for (const Space space : spaces_of(report_.processes[share.process])) {
      if (is_on_host(space)) continue;
      kinds[space].push_back(memory_.sum_of(share.process, [&](const ledger::Series& series) {
        return series.space == space && series.device == share.device->device;
      }));
    }
  }
  return lines_of(kinds);
}

std::vector<Line> Timelines::kinds_on_host(std::optional<std::size_t> process) const {
  std::map<Space, std::vector<Curve>> kinds;
  for (std::size_t i = 0; i < report_.processes.size(); ++i) {
    if (process.value_or(i) != i) continue;
    for (const Space space : spaces_of(report_.processes[i])) {
      if (!is_on_host(space)) continue;
      kinds[space].push_back(
          memory_.sum_of(i, [&](const ledger::Series& series) { return series.space == space; }));
    }
  }
  return lines_of(kinds);
}

Timeline Timelines::of(std::optional<std::size_t> process) const {
  Timeline timeline;
  std::vector<Share> all;
  for (std::size_t i = 0; i < devices_.size(); ++i) {
    std::vector<Share> shares;
    for (const Share& share : devices_[i].shares) {
      if (process.value_or(share.process) == share.process) shares.push_back(share);
    }
    if (shares.empty()) continue;
    timeline.devices.push_back(
        {i, line_of(devices_[i].name, memory_.held_by(shares)), kinds_on(shares)});
    all.insert(all.end(), shares.begin(), shares.end());
  }
  timeline.total = line_of("all devices", memory_.held_by(all));
  timeline.on_host = kinds_on_host(process);
  return timeline;
}

}  // namespace cuguard::report
