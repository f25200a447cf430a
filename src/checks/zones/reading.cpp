#include "checks/zones/reading.hpp"

#include "checks/findings.hpp"
#include "checks/twins/twins.hpp"
#include "track/red_zone.hpp"

namespace cuguard::checks {
namespace {

// A long overrun goes through its own zone and on through the blocks behind it.
bool is_overrun_from_before(State& state, const track::Item& block, driver::Waiting waiting) {
  track::Item before;
  {
    const auto tracker = state.tracker.lock();
    const auto found = tracker->blocks.overlapping(block.address - 1, block.address);
    if (found.empty()) return false;
    before = *found[0];
  }
  if (before.zone != track::Zone::written || before.state == track::State::freed) {
    return before.zone == track::Zone::breached;
  }
  // Through the driver even for host memory, which another thread may be freeing just now.
  const std::string last = state.driver.read(before.padded_end() - 1, 1, waiting);
  return last.find_first_not_of(track::kZonePattern) == 0;
}

}  // namespace

std::optional<Finding> check_zone(State& state, const track::Item& block, driver::Waiting waiting) {
  const std::string zone =
      is_written_by_cpu(block)
          ? std::string(reinterpret_cast<const char*>(block.end()), block.padding)
          : state.driver.read(block.end(), block.padding, waiting);
  const std::size_t last = zone.find_last_not_of(track::kZonePattern);
  if (last == std::string::npos) return std::nullopt;
  // The kernel's own checks say more.
  if (state.twins) state.twins->inspector.judge();
  if (state.tracker->blocks.zone_of(block) != track::Zone::written) return std::nullopt;
  const bool may_go_on = last + 1 == zone.size();
  state.tracker->blocks.set_zone(block, may_go_on ? track::Zone::breached : track::Zone::damaged);
  if (zone.front() != track::kZonePattern && is_overrun_from_before(state, block, waiting)) {
    return std::nullopt;
  }
  return about(block, Kind::buffer_overrun, block.end())
      .with(Fact::size, last + 1)
      .with_flag(Fact::is_unbounded, may_go_on)
      .with_flag(Fact::is_shared, is_written_by_cpu(block));
}

}  // namespace cuguard::checks
