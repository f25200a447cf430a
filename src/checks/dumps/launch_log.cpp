#include "checks/dumps/launch_log.hpp"

#include <algorithm>
#include <set>

namespace cuguard::checks {
namespace {

// Zero for another kernel's.
int likeness(const LaunchLog::Entry& launch, const device_code::DumpedFault& fault) {
  if (launch.kernel == nullptr || launch.kernel->symbol != fault.kernel) return 0;
  if (!fault.geometry) return 1;
  const auto& [grid, block, shared_bytes] = *fault.geometry;
  if (launch.geometry.grid.pack() != grid.pack() || launch.geometry.block.pack() != block.pack())
    return 1;
  return launch.kernel->hash_of_launch({nullptr, fault.arguments}, *fault.geometry) == launch.hash
             ? 3
             : 2;
}

// The first of the best, since a fault keeps the later ones from running.
std::pair<int, LaunchLog::Match> best_of(const std::deque<LaunchLog::Entry>& launches,
                                         const device_code::DumpedFault& fault) {
  int best = 0;
  StackId first = 0;
  std::set<StackId> stacks;
  for (const LaunchLog::Entry& launch : launches) {
    const int score = likeness(launch, fault);
    if (score > best) {
      best = score;
      first = launch.stack;
      stacks.clear();
    }
    if (score == best && launch.stack != first) stacks.insert(launch.stack);
  }
  return {best, {first, 0, best != 0 ? stacks.size() : 0}};
}

}  // namespace

void LaunchLog::add(const Entry& entry, bool is_captured) {
  // A stream queues about a thousand launches before the host has to wait.
  constexpr std::size_t kMostLaunches = 8192;
  std::deque<Entry>& launches = is_captured ? captured_ : queued_;
  if (launches.size() == kMostLaunches) launches.pop_front();
  launches.push_back(entry);
}

void LaunchLog::forget_ended(ContextId context, std::optional<StreamId> stream) {
  std::erase_if(queued_, [&](const Entry& launch) {
    return launch.context == context && launch.stream == stream.value_or(launch.stream);
  });
}

LaunchLog::Match LaunchLog::find(const device_code::DumpedFault& fault) const {
  const auto [score, direct] = best_of(queued_, fault);
  const auto graph = std::ranges::find(queued_, nullptr, &Entry::kernel);
  if (graph == queued_.end()) return direct;
  auto [captured_score, captured] = best_of(captured_, fault);
  if (score != 0 && score >= captured_score) return direct;
  captured.graph_launch = graph->stack;
  return captured;
}

}  // namespace cuguard::checks
