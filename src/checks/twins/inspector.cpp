#include "checks/twins/inspector.hpp"

namespace cuguard::checks {
namespace {

std::vector<KernelFrame> frames_from(twin::Index place, const twin::Plan& plan) {
  std::vector<KernelFrame> frames;
  for (; place != twin::kNone && frames.size() < kDepthLimit; place = plan.places[place].caller) {
    KernelFrame& frame = frames.emplace_back(plan.places[place].frame);
    frame.function = track::device_function_name(frame.function);
  }
  return frames;
}

}  // namespace

Post* Inspector::post_of(ContextId context) {
  const std::lock_guard lock(mutex_);
  for (Post& post : posts_) {
    if (post.context == context) return &post;
  }
  auto free = std::ranges::find_if(posts_, [](const Post& post) { return post.context == 0; });
  if (free == posts_.end()) {
    // A program may be killed, or hang, before it makes another call.
    if (posts_.empty()) state_.host.keep_calling([this] { watch(); });
    posts_.emplace_back().next = newest_;
    newest_ = &posts_.back();
    free = posts_.end() - 1;
  }
  return free->open(state_, context) ? &*free : nullptr;
}

void Inspector::end_context(ContextId context, StackId stack) {
  judge();
  const std::lock_guard lock(mutex_);
  for_each_post([&](Post& post) {
    if (post.context == context) post.context = 0;
  });
  std::erase_if(overruns_, [&](const auto& entry) {
    if (entry.second.context == context) {
      state_.host.add_to(entry.second.finding, Role::freed, stack);
    }
    return entry.second.context == context;
  });
}

void Inspector::note_launch(Post& post) {
  if (!post.is_in_use.load(std::memory_order_relaxed)) post.is_in_use = true;
  const bool has_blocks = state_.settings.kernels == KernelChecks::all;
  if (!has_blocks && !post.has_news()) return;
  const std::lock_guard lock(mutex_);
  if (has_blocks) post.list_blocks(state_);
  // Before later launches take the cells, or the place of the flight.
  if (post.has_news()) collect();
}

// In this order, since another thread may be taking the news just now.
bool Inspector::has_work() {
  bool has_news = false;
  for_each_post([&](const Post& post) { has_news = has_news || post.has_news(); });
  return has_news || has_cases_;
}

void Inspector::collect() {
  has_cases_ = true;
  for_each_post([&](Post& post) {
    for (const twin::Record& record : post.take_records()) {
      auto known = cases_.find(record.launch());
      if (known == cases_.end()) {
        std::optional<Flight> flight = flights_.find(record.launch());
        if (!flight) continue;
        known = cases_.emplace(record.launch(), Case{*std::move(flight)}).first;
      }
      if (record.site() < known->second.flight.twin->plan.sites.size()) {
        known->second.records.push_back(record);
      }
    }
  });
}

// Most kernels have ended two rounds after their first record.
void Inspector::watch() {
  if (!has_work()) return;
  judge_older_than(2);
  const std::lock_guard lock(mutex_);
  for (auto& [id, found] : cases_) ++found.age;
}

void Inspector::judge_older_than(int age) {
  const std::lock_guard lock(mutex_);
  collect();
  std::erase_if(cases_, [&](const auto& entry) {
    const Case& found = entry.second;
    if (found.age < age) return false;
    for (AccessVerdict& verdict : judge_records(found.flight, found.records, state_)) {
      act_on(found, verdict);
    }
    return true;
  });
  has_cases_ = !cases_.empty();
}

// A write that is reported may have gone through any zone up to its farthest address.
void Inspector::explain_zones(const AccessVerdict& verdict) {
  if (verdict.written.size == 0) return;
  const auto tracker = state_.tracker.lock();
  const auto& [address, size] = verdict.written;
  for (track::Item* block : tracker->blocks.overlapping(address, address + size)) {
    if (block->zone == track::Zone::written && block->end() < address + size) {
      block->zone = track::Zone::breached;
    }
  }
}

void Inspector::act_on(const Case& found, AccessVerdict& verdict) {
  const Flight& flight = found.flight;
  Finding& finding = verdict.finding;
  explain_zones(verdict);
  if (reported_.size() > Flights::kRemembered) reported_.erase(reported_.begin());
  const auto [known, is_new] =
      reported_.try_emplace({flight.serial, verdict.subject}, finding.severity);
  if (!is_new &&
      std::exchange(known->second, std::min(known->second, finding.severity)) <= finding.severity) {
    return;
  }

  finding.with(Fact::call, flight.call.api)
      .with(Role::here, flight.call.stack)
      .with(Role::kernel,
            state_.host.add_kernel_stack(frames_from(verdict.place, flight.twin->plan)));
  if (flight.replay) finding.with(Role::launched, flight.replay->stack);
  if (finding.kind == Kind::null_argument) state_.failed_allocations.explain(finding);
  track::Faults& faults = state_.contexts.of(flight.twin->post->context).faults;
  if (verdict.needs_fault) return faults.add_suspect(finding, flight.stream);
  if (finding.severity == Severity::error) faults.note_cause();

  const FindingId id = state_.host.report(finding);
  const track::Item& block = verdict.block;
  const auto [first, last] = overruns_.equal_range(block.serial);
  if (finding.kind == Kind::buffer_overrun && block.serial != 0 && block.is_live() &&
      std::none_of(first, last, [&](const auto& entry) { return entry.second.finding == id; })) {
    overruns_.emplace(block.serial, Overrun{id, block.context});
    has_overruns_ = true;
  }
}

void Inspector::add_free(const track::Item& block, StackId stack) {
  const std::lock_guard lock(mutex_);
  while (const auto overrun = overruns_.extract(block.serial)) {
    state_.host.add_to(overrun.mapped().finding, Role::freed, stack);
  }
  has_overruns_ = !overruns_.empty();
}

}  // namespace cuguard::checks
