#include "track/contexts.hpp"

namespace cuguard::track {

Context& Contexts::add(ContextId id) {
  const auto owned = owned_.lock();
  if (Context* known = find(id)) return *known;
  if (Context* ended = find(Context::kEnded)) {
    ended->id = id;
    return *ended;
  }
  Context& added = *owned->emplace_back(std::make_unique<Context>(id, quarantine_budget_));
  added.next = newest_;
  newest_ = &added;
  return added;
}

void Contexts::end(ContextId id) {
  Context* context = find(id);
  if (context == nullptr) return;
  discount_captures(context->streams->clear());
  context->faults.reset();
  context->primary = 0;
  context->id = Context::kEnded;
}

std::shared_lock<SharedMutex<Rank::captures>> Contexts::exclude_captures() {
  std::shared_lock lock(capture_gate_);
  if (!has_captures()) return lock;
  for_each([&](Context& context) {
    discount_captures(context.streams->drop_streams_of_ended_threads());
  });
  if (has_captures()) lock.unlock();
  return lock;
}

void Contexts::count_capture() {
  const std::lock_guard lock(capture_gate_);
  ++captures_;
}

}  // namespace cuguard::track
