#include "runtime/leaks.hpp"

#include "checks/call.hpp"
#include "os/cancellation.hpp"
#include "runtime/targets.hpp"

namespace cuguard::runtime {
namespace {

bool is_debt(const track::Item& item) {
  return item.is_owed && item.key().holder == Holder::program;
}

}  // namespace

std::optional<bool> Leaks::Verdicts::about(const track::Item& item) const {
  const auto verdict = is_reachable.find(item.serial);
  return verdict != is_reachable.end() ? std::optional(verdict->second) : std::nullopt;
}

Finding Leaks::Verdicts::leak_for(const track::Item& item) const {
  const std::optional<bool> verdict = about(item);
  const auto way = verdict.value_or(false) ? ways.find(item.site->id) : ways.end();
  Finding leak = way != ways.end() ? way->second : Finding(Kind::leak);
  if (verdict.has_value()) leak.with(Fact::reachable, *verdict ? 1 : 0);
  leak.site = item.site->id;
  leak.count = 0;
  return leak.with(Role::here, item.key().stack);
}

void Leaks::trace(const Filter& is_suspect, arch::ReturnSlot caller, Gpu gpu, Verdicts& verdicts) {
  if (!options_.knows_heap()) return;
  const std::uint64_t after = std::exchange(verdicts.moment, state_.tracker.peek().sites.moment());
  Targets targets(state_,
                  [&](const track::Item& item) { return item.serial > after && is_suspect(item); });
  reach::Tracer tracer(targets.all());
  if (tracer.is_done()) return;
  if (!heap_.is_whole()) return ledger_.set_flag(ledger::kHeapUnseen);
  const NoCancellation no_cancellation;
  const reach::Caller thread = reach::Caller::at(caller);
  if (!heap_.trace(tracer, thread)) return ledger_.set_flag(ledger::kThreadsUnstopped);

  const bool may_use_gpu =
      !checks::Call::is_any_running() &&
      (gpu == Gpu::usable || (gpu != Gpu::gone && !thread.has_interrupted_work));
  const bool is_sure = tracer.trace_device(
      [&](const reach::Target& block) { return may_use_gpu ? targets.read(block) : ""; });
  if (!is_sure) ledger_.set_flag(ledger::kDeviceUnread);
  for (const reach::Target& target : targets.all()) {
    if (!target.is_suspect || !(target.path || is_sure)) continue;
    const Targets::Origin& origin = targets.origin_of(target);
    verdicts.is_reachable[origin.serial] = target.path.has_value();
    if (!target.path) continue;
    const auto [way, is_first] = verdicts.ways.try_emplace(origin.site, Kind::leak);
    if (is_first) heap_.describe(*target.path, way->second);
  }
}

std::vector<Leaks::Group> Leaks::group(const std::vector<track::Item*>& items,
                                       const Verdicts& verdicts) {
  std::vector<Group> groups;
  std::map<std::pair<SiteId, std::optional<bool>>, std::size_t> places;
  for (track::Item* item : items) {
    const auto [place, is_new] =
        places.try_emplace({item->site->id, verdicts.about(*item)}, groups.size());
    if (is_new) groups.push_back({verdicts.leak_for(*item), {}});
    auto& [leak, members] = groups[place->second];
    ++leak.count;
    leak.bytes += item->size;
    members.push_back(item);
  }
  return groups;
}

void Leaks::claim(track::Tracker& tracker, Finding& leak, const std::vector<track::Item*>& items) {
  const FindingId id = ledger_.add_finding(leak.with_flag(Fact::is_claimed));
  for (track::Item* item : items) tracker.sites.claim(*item, id);
}

void Leaks::claim_since(std::uint64_t serial, arch::ReturnSlot caller) {
  if (options_.leak_check == LeakCheck::no) return;
  const auto debts = [&](track::Tracker& tracker) {
    std::vector<track::Item*> items;
    tracker.sites.for_each_since(serial, [&](track::Item& item) {
      if (item.is_owed && item.site->part != PoolPart::tensor) items.push_back(&item);
    });
    return items;
  };
  if (debts(*state_.tracker.lock()).empty()) return;
  Verdicts verdicts{{}, {}, serial};
  trace([](const track::Item& item) { return is_debt(item) && !item.key().outlives_test; }, caller,
        Gpu::usable, verdicts);

  const auto tracker = state_.tracker.lock();
  std::vector<track::Item*> items = debts(*tracker);
  // Another thread's, which were made too late for the trace.
  std::erase_if(items, [&](const track::Item* item) {
    return options_.knows_heap() && item->serial > verdicts.moment;
  });
  for (auto& [leak, members] : group(items, verdicts)) {
    // It stays owed, and may yet be lost.
    if (leak.facts.is_reachable() && options_.leak_check == LeakCheck::lost) continue;
    claim(*tracker, leak, members);
  }
}

void Leaks::claim_tensors_since(std::uint64_t serial) {
  const auto tracker = state_.tracker.lock();
  std::vector<track::Item*> items;
  tracker->sites.for_each_since(serial, [&](track::Item& item) {
    if (item.site->part == PoolPart::tensor && !item.is_claimed) items.push_back(&item);
  });
  for (auto& [leak, members] : group(items, {})) claim(*tracker, leak, members);
}

void Leaks::trace_before_exit(arch::ReturnSlot caller) {
  if (has_begun_exit_.exchange(true)) return;
  Verdicts verdicts;
  trace(is_debt, caller, Gpu::usable, verdicts);
  *before_exit_.lock() = std::move(verdicts);
}

void Leaks::record_at_end(arch::ReturnSlot caller, Exit exit) {
  if (!options_.knows_heap() || has_ended_.exchange(true)) return;
  Verdicts verdicts = std::move(*before_exit_.lock());
  // A handler that calls _exit is safe wherever its signal came, and the driver is not.
  const bool is_early = exit == Exit::abrupt && !has_begun_exit_;
  trace(is_debt, caller, is_early ? Gpu::usable_unless_interrupted : Gpu::gone, verdicts);
  const auto tracker = state_.tracker.lock();
  std::vector<track::Item*> items;
  for_each_held(*tracker, [&](track::Item& item) {
    if (is_debt(item) && verdicts.is_reachable.contains(item.serial)) items.push_back(&item);
  });
  for (const auto& [leak, members] : group(items, verdicts)) ledger_.add_traced(leak);
  ledger_.set_flag(ledger::kTracedAtEnd);
}

}  // namespace cuguard::runtime
