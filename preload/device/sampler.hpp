// Compares what cuguard has tracked with what the driver says is in use.
#pragma once

#include <cuda.h>

#include <map>
#include <optional>

#include "os/locked.hpp"

namespace cuguard::preload {

// Asking the driver is slow, so this asks only when the tracked bytes have grown by an eighth.
class Sampler {
 public:
  // `pool` is nothing for memory that is from no pool, and null for the device's current pool.
  void note_allocation(int device, std::uint64_t tracked_bytes, std::optional<CUmemoryPool> pool);

 private:
  Locked<std::map<std::pair<int, std::optional<CUmemoryPool>>, std::uint64_t>> next_at_;
};

}  // namespace cuguard::preload
