// What the driver knows about the kernels that are launched.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <memory>

#include "driver/driver.hpp"
#include "os/locked.hpp"
#include "text/hash.hpp"
#include "track/generation.hpp"
#include "track/kernel.hpp"

namespace cuguard::checks {

class Kernels {
 public:
  explicit Kernels(driver::Driver& driver) : driver_(driver) {}

  // Null if the driver does not know the handle.
  const track::Kernel* find(std::uint64_t handle) {
    Recent& entry = recent_[mix(0, handle) % recent_.size()];
    const std::uint64_t now = generation_.now();
    if (entry.handle == handle && entry.generation == now) return entry.kernel;
    const track::Kernel* kernel = look_up(handle);
    if (kernel != nullptr) entry = {handle, kernel, now};
    return kernel;
  }

  // Must come before a module is unloaded: its handles will stand for other kernels.
  void forget_handles();

 private:
  // Spares a launch the lock.
  struct Recent {
    std::uint64_t handle;
    const track::Kernel* kernel;
    std::uint64_t generation;
  };

  struct Tables {
    boost::unordered_flat_map<std::uint64_t, const track::Kernel*> by_handle;
    // By name and layout. Never freed, so that a module that is loaded again costs nothing more.
    std::map<std::string, std::unique_ptr<track::Kernel>> kernels;
  };

  const track::Kernel* look_up(std::uint64_t handle);

  static inline constinit thread_local std::array<Recent, 16> recent_{};

  track::Generation generation_;
  driver::Driver& driver_;
  Locked<Tables> tables_;
};

}  // namespace cuguard::checks
