// Tells whether what a thread has cached is still good.
#pragma once

#include <atomic>
#include <cstdint>

namespace cuguard::track {

// No two generations are equal, not even of different owners: a forked child has new owners, and
// the caches of the thread that forked.
class Generation {
 public:
  [[nodiscard]] std::uint64_t now() const { return value_.load(std::memory_order_acquire); }
  void advance() { value_ = ++last_; }

 private:
  static inline constinit std::atomic<std::uint64_t> last_ = 0;

  std::atomic<std::uint64_t> value_ = ++last_;
};

}  // namespace cuguard::track
