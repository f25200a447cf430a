// Keeps cuguard's own GPU work away from stream captures, which a sync or a copy would spoil.
#pragma once

#include <cuda.h>

#include <atomic>
#include <mutex>
#include <shared_mutex>

#include "device/driver.hpp"

namespace cuguard::preload {

class Captures {
 public:
  // Owns its lock only if no capture is under way; none can then begin until it is released.
  [[nodiscard]] std::shared_lock<std::shared_mutex> exclude() {
    std::shared_lock lock(mutex_);
    if (active_ != 0) lock.unlock();
    return lock;
  }

  void begin() {
    const std::unique_lock lock(mutex_);
    ++active_;
  }
  void end() { --active_; }

  [[nodiscard]] bool is_capturing(CUstream stream) const {
    auto status = CU_STREAM_CAPTURE_STATUS_NONE;
    return active_ != 0 && driver().cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

 private:
  std::shared_mutex mutex_;
  std::atomic<int> active_ = 0;
};

}  // namespace cuguard::preload
