// The tracker's blocks and objects, as a trace sees them.
#pragma once

#include "checks/state.hpp"
#include "reach/tracer.hpp"

namespace cuguard::runtime {

// Each that the program has made and not released, also if it has gone with its context.
void for_each_held(track::Tracker& tracker, const std::function<void(track::Item&)>& visit);

class Targets {
 public:
  // Handles that are small numbers are left out: every program has those all over its memory.
  Targets(checks::State& state, const std::function<bool(const track::Item&)>& is_suspect);

  std::span<reach::Target> all() { return targets_; }

  // The rest of what is known of one.
  struct Origin {
    std::uint64_t serial;
    SiteId site;
    ContextId context;  // Zero for a block from a pool of CUDA's.
    int device;
  };
  [[nodiscard]] const Origin& origin_of(const reach::Target& target) const {
    return origins_[&target - targets_.data()];
  }

  // For Tracer::trace_device.
  std::string read(const reach::Target& block);

 private:
  checks::State& state_;
  std::vector<reach::Target> targets_;
  std::vector<Origin> origins_;
};

}  // namespace cuguard::runtime
