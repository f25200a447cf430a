#include "checks/dumps/launch_log.hpp"

#include <algorithm>
#include <set>

namespace cuguard::checks {
namespace {

bool fits_dump(const LaunchLog::Entry& launch, const device_code::DumpedFault& fault) {
  return launch.kernel != nullptr && launch.kernel->symbol == fault.kernel &&
         (!fault.geometry || (launch.geometry.grid.pack() == fault.geometry->grid.pack() &&
                              launch.geometry.block.pack() == fault.geometry->block.pack()));
}

LaunchLog::Match first_fit(const std::deque<LaunchLog::Entry>& launches,
                           const device_code::DumpedFault& fault) {
  LaunchLog::Match match;
  std::set<StackId> stacks;
  for (const LaunchLog::Entry& launch : launches) {
    if (!fits_dump(launch, fault)) continue;
    if (stacks.empty()) match.stack = launch.stack;
    stacks.insert(launch.stack);
    match.others = stacks.size() - 1;
  }
  return match;
}

}  // namespace

void LaunchLog::open_board(ContextId context) {
  if (tables_->boards.contains(context)) return;
  const OwnWork work(state_, context);
  if (!work) return;
  Ends* ends = nullptr;
  {
    const auto tables = tables_.lock();
    if (tables->boards.contains(context)) return;
    ends = (tables->boards[context].ends = std::make_unique<Ends>()).get();
  }
  const std::uint64_t address = state_.driver.code().share(ends, sizeof *ends);
  tables_->boards[context].device_address = address;
}

std::uint32_t LaunchLog::add(Entry entry, ContextId context, StreamId stream) {
  entry.stream = track::unique_id(stream);
  entry.context = context;
  const bool is_captured = state_.is_capturing(stream);
  open_board(entry.context);
  const auto tables = tables_.lock();
  const auto board = tables->boards.find(entry.context);
  if (!is_captured && board != tables->boards.end() && board->second.device_address != 0) {
    entry.number = ++tables->launches;
  }
  std::deque<Entry>& launches = is_captured ? tables->captured : tables->queued;
  if (launches.size() == kMostLaunches) launches.pop_front();
  launches.push_back(entry);
  return entry.number;
}

void LaunchLog::tell_end(std::uint32_t number, ContextId context, StreamId stream) {
  const std::uint64_t board = tables_->boards[context].device_address;
  if (board != 0) {
    state_.driver.write_word(board + number % kMostLaunches * sizeof number, number, stream);
  }
}

void LaunchLog::end_context(ContextId context) {
  const auto tables = tables_.lock();
  std::erase_if(tables->queued, [&](const Entry& launch) { return launch.context == context; });
  tables->boards.erase(context);
}

void LaunchLog::note_fault() {
  const auto tables = tables_.lock();
  tables->running.clear();
  tables->ended.clear();
  std::set<std::pair<ContextId, StreamId>> busy;
  for (const Entry& launch : tables->queued) {
    if (launch.number == 0) {
      tables->running.push_back(launch);
    } else if (std::atomic_ref(
                   tables->boards.at(launch.context).ends->at(launch.number % kMostLaunches)) ==
               launch.number) {
      tables->ended.push_front(launch);
    } else if (busy.emplace(launch.context, launch.stream).second) {
      tables->running.push_back(launch);
    }
  }
}

LaunchLog::Match LaunchLog::find(const device_code::DumpedFault& fault) {
  const auto tables = tables_.lock();
  if (const Match match = first_fit(tables->running, fault); match.stack != 0) return match;
  const auto graph = std::ranges::find(tables->running, nullptr, &Entry::kernel);
  // A fault may be noticed only after its kernel has ended.
  if (graph == tables->running.end()) return first_fit(tables->ended, fault);
  Match match = first_fit(tables->captured, fault);
  match.graph_launch = graph->stack;
  return match;
}

}  // namespace cuguard::checks
