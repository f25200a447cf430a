// The contexts of a process, and what each one owns.
#pragma once

#include <atomic>
#include <memory>

#include "os/locked.hpp"
#include "track/faults.hpp"
#include "track/quarantine.hpp"
#include "track/streams.hpp"

namespace cuguard::track {

struct Context {
  static constexpr ContextId kEnded = ~ContextId{0};

  Context(ContextId id, std::uint64_t quarantine_budget) : id(id), quarantine(quarantine_budget) {}

  std::atomic<ContextId> id;
  std::atomic<ContextId> primary = 0;  // Of a green context, which is only another name for that.
  Context* next = nullptr;
  Faults faults;
  Locked<Streams> streams;
  Locked<Quarantine> quarantine;
};

// Thread-safe, and read without a lock. A Context is never freed: once ended, it serves the next.
class Contexts {
 public:
  explicit Contexts(std::uint64_t quarantine_budget) : quarantine_budget_(quarantine_budget) {}

  // Calls that have no context share the one for zero.
  Context& of(ContextId id) {
    Context* known = find(id);
    if (known == nullptr) return add(id);
    return known->primary != 0 ? of(known->primary) : *known;
  }

  void add_green(ContextId id, ContextId primary) { add(id).primary = primary; }

  template <class Visit>
  void for_each(Visit visit) {
    for (Context* context = newest_; context != nullptr; context = context->next) {
      if (context->id != Context::kEnded && context->primary == 0) visit(*context);
    }
  }

  // Its quarantine must be empty.
  void end(ContextId id);

  // Owns its lock only if no stream is capturing; none can then begin until it is released. A
  // capture forbids syncs and frees in other contexts too.
  [[nodiscard]] std::shared_lock<SharedMutex<Rank::captures>> exclude_captures();
  [[nodiscard]] bool has_captures() const { return captures_ != 0; }

  // Each capture is counted from before it begins, until it is ended or its context is.
  void count_capture();
  void discount_captures(std::size_t count) { captures_ -= count; }

 private:
  Context* find(ContextId id) {
    Context* context = newest_.load(std::memory_order_acquire);
    while (context != nullptr && context->id != id) context = context->next;
    return context;
  }
  Context& add(ContextId id);

  std::atomic<Context*> newest_ = nullptr;
  std::atomic<std::size_t> captures_ = 0;
  SharedMutex<Rank::captures> capture_gate_;
  Locked<std::vector<std::unique_ptr<Context>>> owned_;
  std::uint64_t quarantine_budget_;
};

}  // namespace cuguard::track
