#include "os/mutex.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <utility>

#include "os/console.hpp"

namespace cuguard {

void fail_lock_order(Rank wanted) {
  const unsigned held = std::exchange(locks_held, 0);
  say(fmt::format("lock order: rank {} was taken while holding the ranks {:#b}",
                  static_cast<unsigned>(wanted), held));
  std::abort();
}

}  // namespace cuguard
