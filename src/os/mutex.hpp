// Mutexes with a place in one order, which a debug build checks.
#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>

namespace cuguard {

// A thread may take a lock only if all that it holds come earlier here. docs/architecture.md says
// what each one guards.
enum class Rank : unsigned {
  session,
  trace,
  twins,
  captures,
  returns,
  loader,
  graphs,
  zones,
  records,
  table,
  tracker,
  stacks,
  modules,
  ledger,
  arena,
};

// A bit for each rank that this thread holds. Hooks on free and munmap, and the crash handler, can
// be entered from under a lock, and must not wait for another then.
inline constinit thread_local unsigned locks_held = 0;

[[noreturn]] void fail_lock_order(Rank wanted);

template <Rank kRank, class Base = std::mutex>
class Mutex {
 public:
  void lock() {
    enter();
    base_.lock();
  }
  void unlock() {
    base_.unlock();
    leave();
  }
  bool try_lock() {
    enter();
    if (base_.try_lock()) return true;
    leave();
    return false;
  }
  void lock_shared() {
    enter();
    base_.lock_shared();
  }
  void unlock_shared() {
    base_.unlock_shared();
    leave();
  }

  // In a forked child, in place of unlock: a shared mutex knows its owner by a thread id.
  void renew() {
    std::construct_at(&base_);
    leave();
  }

 private:
  static constexpr unsigned kBit = 1U << static_cast<unsigned>(kRank);

  static void enter() {
#ifndef NDEBUG
    if (locks_held >= kBit) fail_lock_order(kRank);
#endif
    locks_held |= kBit;
  }
  static void leave() { locks_held &= ~kBit; }

  Base base_;
};

template <Rank kRank>
using SharedMutex = Mutex<kRank, std::shared_mutex>;

}  // namespace cuguard
