// Compares what cuguard has tracked with what the driver says is in use.
#pragma once

#include <algorithm>
#include <map>

#include "checks/call.hpp"

namespace cuguard::checks {

// Asking the driver is slow, so this asks only when the tracked bytes have grown by an eighth.
class Usage {
 public:
  void after(Call& call, const events::Allocate& made) {
    sample(call, made.stream != 0 ? Pool(made.pool) : std::nullopt);
  }
  void on(Call& call, const events::Adopt& /*made*/) { sample(call, std::nullopt); }

 private:
  // Nothing for memory that is from no pool, and zero for the device's current pool.
  using Pool = std::optional<std::uint64_t>;

  bool is_due(int device, Pool pool, std::uint64_t tracked) {
    const auto thresholds = next_at_.lock();
    std::uint64_t& next = (*thresholds)[{device, pool}];
    if (tracked < next) return false;
    next = tracked + std::max(tracked / 8, std::uint64_t{1} << 20);
    return true;
  }

  void sample(Call& call, Pool pool) {
    if (!call.subject || !is_on_device(call.subject->resource().space)) return;
    State& state = call.state();
    const int device = call.subject->key().device;
    const std::uint64_t tracked = state.tracker->sites.bytes_on(device);
    if (!is_due(device, pool, tracked)) return;
    const auto no_capture = state.contexts.exclude_captures();
    if (!no_capture) return;
    if (const auto usage = pool ? state.driver.pool_usage(device, *pool) : std::nullopt) {
      state.host.sample_pool(device, *usage, *pool == 0);
    }
    if (auto info = state.driver.memory_info()) {
      info->available += state.reclaimable_bytes();
      state.host.sample_device(device, *info, tracked);
    }
  }

  Locked<std::map<std::pair<int, Pool>, std::uint64_t>> next_at_;
};

}  // namespace cuguard::checks
