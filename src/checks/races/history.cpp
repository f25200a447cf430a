#include "checks/races/history.hpp"

#include <utility>

namespace cuguard::checks {
namespace {

bool is_sure_to_meet(const Touch& whole, const Touch& other) {
  return whole.share == Share::all &&
         (other.share == Share::all ||
          (other.share == Share::some && whole.rows.covers(other.rows)));
}

bool are_sure_to_meet(const Touch& a, const Touch& b) {
  return is_sure_to_meet(a, b) || is_sure_to_meet(b, a);
}

bool is_read_of_flag(const Touch& earlier, const Touch& later) {
  return earlier.action == Action::flags && later.action == Action::reads;
}

}  // namespace

bool Conflict::is_certain() const { return are_sure_to_meet(earlier, later); }
bool Conflict::reads_a_flag() const { return is_read_of_flag(earlier, later); }

std::vector<Conflict> Conflicts::take() {
  std::ranges::stable_sort(all, std::greater(), [](const Conflict& each) {
    return std::tuple(each.reads_a_flag(), each.is_certain(), each.earlier.stamp.tick);
  });
  return std::exchange(all, {});
}

void History::note_conflict(const Access& earlier, const Access& later, Conflicts& conflicts) {
  const auto [weaker, stronger] = std::minmax(earlier.action, later.action);
  // Not even a flag may be used outside the life of its block.
  const bool is_hazard = stronger >= (weaker == Action::flags ? Action::allocates : Action::writes);
  const bool is_watched = is_read_of_flag(earlier, later) && later.operation.work == Work::other;
  if (!is_watched && !(is_hazard && (conflicts.is_strict || are_sure_to_meet(earlier, later)))) {
    return;
  }
  if (const std::optional<Range> bytes = earlier.rows.first_shared_with(later.rows)) {
    conflicts.all.push_back({earlier, later, *bytes});
  }
}

void History::keep_newest(std::size_t count) {
  if (accesses_.size() <= count) return;
  std::vector<Tick> ticks;
  for (const Access& each : accesses_) ticks.push_back(each.stamp.tick);
  std::ranges::nth_element(ticks, ticks.begin() + static_cast<std::ptrdiff_t>(count),
                           std::greater());
  drop_if([&](const Access& each) { return each.stamp.tick <= ticks[count]; });
}

}  // namespace cuguard::checks
