#pragma once

#include <mutex>
#include <utility>

namespace cuguard {

// How many Locked values this thread holds. Hooks on free and munmap, and the crash handler, can
// be entered from under one, and must not wait for another then.
inline constinit thread_local int locks_held = 0;

// A value that can be reached only while holding its mutex: `locked->member` for one expression,
// `auto guard = locked.lock()` for several.
template <class T>
class Locked {
 public:
  class Guard {
   public:
    explicit Guard(Locked& owner) : owner_(owner) {
      ++locks_held;
      owner_.mutex_.lock();
    }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard() {
      owner_.mutex_.unlock();
      --locks_held;
    }
    T* operator->() const { return &owner_.value_; }
    T& operator*() const { return owner_.value_; }

   private:
    Locked& owner_;
  };

  template <class... Arguments>
  explicit Locked(Arguments&&... arguments) : value_(std::forward<Arguments>(arguments)...) {}

  Guard lock() { return Guard(*this); }
  Guard operator->() { return lock(); }

  // For fork handlers, which lock in one function and unlock in another.
  std::mutex& mutex() { return mutex_; }

 private:
  std::mutex mutex_;
  T value_;
};

}  // namespace cuguard
