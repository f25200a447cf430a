#include "stack/memo.hpp"

#include <pthread.h>

#include <atomic>
#include "text/hash.hpp"

namespace cuguard::stack {
namespace {

// Not a thread_local object: the main thread's would be destroyed before the exit handlers that
// still call CUDA.
constinit thread_local Memo* this_threads_memo = nullptr;

constinit std::atomic<int> threads_with_fast_unwinder = 0;

pthread_key_t make_cleanup_key() {
  pthread_key_t key{};
  pthread_key_create(&key, [](void* memo) {
    this_threads_memo = nullptr;
    delete static_cast<Memo*>(memo);
  });
  return key;
}

// A slot of another stack can lie in what AddressSanitizer has poisoned in this one.
__attribute__((no_sanitize("address"))) bool is_present(const Memo::Entry& entry) {
  ReturnSlot place = entry.first;
  for (const Memo::Slot slot : entry.slots) {
    place += slot.step;
    if (*place != slot.address) return false;
  }
  return true;
}

}  // namespace

Memo& Memo::of_this_thread(std::uint64_t generation) {
  if (this_threads_memo == nullptr) {
    static const pthread_key_t cleanup = make_cleanup_key();
    this_threads_memo = new Memo();
    pthread_setspecific(cleanup, this_threads_memo);
  }
  Memo& memo = *this_threads_memo;
  if (memo.generation_ != generation) {
    memo.generation_ = generation;
    for (Set& set : memo.sets_) set.clear();
  }
  return memo;
}

Memo::~Memo() {
  if (has_fast_unwinder_) --threads_with_fast_unwinder;
}

bool Memo::earns_fast_unwinder() {
  constexpr unsigned kLeastUnwinds = 8;
  constexpr int kMostThreads = 128;
  if (!has_fast_unwinder_ && ++unwinds_ > kLeastUnwinds &&
      threads_with_fast_unwinder < kMostThreads) {
    ++threads_with_fast_unwinder;
    has_fast_unwinder_ = true;
  }
  return has_fast_unwinder_;
}

Memo::Set& Memo::set_of(ReturnSlot first) {
  return sets_[mix(reinterpret_cast<std::uintptr_t>(first), *first) % sets_.size()];
}

const Memo::Entry* Memo::find(ReturnSlot first) {
  for (const Entry& entry : set_of(first)) {
    if (entry.first == first && is_present(entry)) return &entry;
  }
  return nullptr;
}

void Memo::add(std::span<const ReturnSlot> slots, std::uint64_t hash, StackId id) {
  if (slots.empty()) return;
  Entry entry{slots.front(), {}, hash, id};
  entry.slots.reserve(slots.size());
  for (ReturnSlot before = entry.first; const ReturnSlot place : slots) {
    const Slot slot{static_cast<std::uint64_t>(place - before), *place};
    if (slot.address != *place || before + slot.step != place) return;
    entry.slots.push_back(slot);
    before = place;
  }
  Set& set = set_of(entry.first);
  if (set.size() == kWays) set.pop_back();
  set.insert(set.begin(), std::move(entry));
}

}  // namespace cuguard::stack
