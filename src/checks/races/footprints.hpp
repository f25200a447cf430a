// Reads each kernel's PTX for what it does to memory, at its first launch in a context.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "checks/state.hpp"
#include "device_code/twin/footprint.hpp"

namespace cuguard::checks {

// All of a launch's arguments that a footprint depends on.
struct Given {
  bool operator==(const Given&) const = default;

  boost::container::small_vector<std::uint64_t, 6> pointers;  // By origin. Zero for a variable.
  std::uint64_t switches = 0;                                 // A bit for each that holds.
};

// With what it takes to find the memory in one context.
struct LoadedFootprint : twin::Footprint {
  void read(const Arguments& arguments, Given& given) const;

  const track::Kernel* kernel = nullptr;
  std::uint64_t serial = 0;  // Never another's.
  std::uint64_t code = 0;
  std::vector<Range> variables = {};  // By origin.
  bool has_ptx = false;
};

// Thread-safe.
class Footprints {
 public:
  explicit Footprints(State& state) : state_(state) {}

  // Null if the driver does not know the handle. It lasts until the kernel is unloaded.
  const LoadedFootprint* find(ContextId context, std::uint64_t handle) {
    Recent& entry = recent_[mix(context, handle) % recent_.size()];
    const std::uint64_t now = generation_.now();
    if (entry.handle != handle || entry.context != context || entry.generation != now) {
      entry = {context, handle, now, look_up(context, handle)};
    }
    return entry.footprint;
  }

  // The symbol and the bytes of the variable there, if a kernel has used it.
  std::optional<std::pair<std::string, Range>> variable_at(std::uint64_t address);

  void drop_code(std::uint64_t code);
  void drop_context(ContextId context);

 private:
  // Spares a launch the lock.
  struct Recent {
    ContextId context;
    std::uint64_t handle;
    std::uint64_t generation;
    const LoadedFootprint* footprint;
  };

  const LoadedFootprint* look_up(ContextId context, std::uint64_t handle);
  LoadedFootprint read(const track::Kernel& kernel, std::uint64_t handle);

  static inline constinit thread_local std::array<Recent, 16> recent_{};

  State& state_;
  std::uint64_t serials_ = 0;  // Sources::reading guards it.
  track::Generation generation_;
  Locked<boost::unordered_flat_map<std::pair<ContextId, std::uint64_t>,
                                   std::unique_ptr<const LoadedFootprint>>>
      known_;
};

}  // namespace cuguard::checks
