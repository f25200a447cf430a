#include "checks/races/graph_steps.hpp"

#include <boost/dynamic_bitset.hpp>
#include <queue>

namespace cuguard::checks {
namespace {

// Each after those that it depends on, and otherwise in the order in which they were added. Those
// that wait for something unseen are left out, with all that follow them.
std::vector<std::size_t> ungated_in_order(std::span<const GraphStep> steps) {
  std::vector<std::vector<std::size_t>> followers(steps.size());
  std::vector<std::size_t> missing(steps.size());
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    for (const std::size_t before : steps[index].after) followers[before].push_back(index);
    missing[index] = steps[index].after.size();
    if (missing[index] == 0) ready.push(index);
  }
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    const std::size_t next = ready.top();
    ready.pop();
    if (steps[next].link.waits) continue;
    order.push_back(next);
    for (const std::size_t follower : followers[next]) {
      if (--missing[follower] == 0) ready.push(follower);
    }
  }
  return order;
}

bool is_a_chain(std::span<const GraphStep> steps, std::span<const std::size_t> order) {
  return std::ranges::adjacent_find(order, [&](std::size_t first, std::size_t second) {
           return std::ranges::count(steps[second].after, first) == 0;
         }) == order.end();
}

// A stamp's lane is the index of its step.
struct Ancestry {
  static bool is_complete(const Stamp& /*stamp*/) { return false; }
  [[nodiscard]] bool precedes(const Stamp& stamp) const { return steps[stamp.lane]; }

  boost::dynamic_bitset<> steps;  // With its own.
};

void compare(std::span<const GraphStep> steps, std::span<const std::size_t> order,
             StreamChecks checks, std::vector<Race>& races) {
  std::vector<Ancestry> ancestries(steps.size());
  std::map<BlockKey, History> histories;
  Conflicts conflicts{.is_strict = checks == StreamChecks::strict};
  Tick tick = 0;
  for (const std::size_t index : order) {
    Ancestry& own = ancestries[index];
    own.steps.resize(steps.size());
    own.steps.set(index);
    for (const std::size_t before : steps[index].after) own.steps |= ancestries[before].steps;
    const Stamp stamp{static_cast<Lane>(index), ++tick};
    for (const PlacedTouch& touch : steps[index].touches) {
      histories[touch.block].add({touch, stamp, steps[index].operation}, own, conflicts);
    }
    const std::size_t known = races.size();
    for (const Conflict& conflict : conflicts.take()) {
      if (conflict.reads_a_flag() || own.precedes(conflict.earlier.stamp)) continue;
      if (conflict.is_certain() || races.size() == known) races.push_back({conflict, false, true});
      if (conflict.is_certain()) own.steps |= ancestries[conflict.earlier.stamp.lane].steps;
    }
  }
}

}  // namespace

GraphWork combine(std::span<const GraphStep> steps, StreamChecks checks, std::vector<Race>& races) {
  GraphWork work;
  for (const GraphStep& step : steps) work.link |= step.link;
  const std::vector<std::size_t> order = ungated_in_order(steps);
  if (steps.size() <= kMostComparedNodes && !is_a_chain(steps, order)) {
    compare(steps, order, checks, races);
  }
  // Many nodes tend to use the same bytes in the same way, and the first can stand for them.
  std::set<std::tuple<BlockKey, std::uint64_t, std::uint64_t, Action, Share>> seen;
  for (const std::size_t index : order) {
    for (const PlacedTouch& touch : steps[index].touches) {
      const Rows& rows = touch.rows;
      if (touch.block != kGraphsOwn &&
          seen.emplace(touch.block, rows.start(), rows.end(), touch.action, touch.share).second) {
        work.accesses.push_back({touch, {}, steps[index].operation});
      }
    }
  }
  return work;
}

}  // namespace cuguard::checks
