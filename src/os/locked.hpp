#pragma once

#include <utility>

#include "os/mutex.hpp"

namespace cuguard {

// A value that can be reached only while holding its mutex: `locked->member` for one expression,
// `auto guard = locked.lock()` for several.
template <class T, Rank kRank = Rank::table>
class Locked {
 public:
  class Guard {
   public:
    explicit Guard(Locked& owner) : owner_(owner) { owner_.mutex_.lock(); }
    Guard(Locked& owner, std::adopt_lock_t /*tag*/) : owner_(owner) {}
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard() { owner_.mutex_.unlock(); }
    T* operator->() const { return &owner_.value_; }
    T& operator*() const { return owner_.value_; }

   private:
    Locked& owner_;
  };

  template <class... Arguments>
  constexpr explicit Locked(Arguments&&... arguments)
      : value_(std::forward<Arguments>(arguments)...) {}

  Guard lock() { return Guard(*this); }
  Guard operator->() { return lock(); }

  // For what is atomic in it.
  const T& peek() const { return value_; }

  // For fork handlers, which lock in one function and unlock in another; and for trying.
  Mutex<kRank>& mutex() { return mutex_; }

 private:
  Mutex<kRank> mutex_;
  T value_;
};

}  // namespace cuguard
