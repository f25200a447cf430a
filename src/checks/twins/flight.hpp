// A twin as it is loaded, and one launch of it.
#pragma once

#include <memory>

#include "checks/twins/post.hpp"
#include "device_code/twin/plan.hpp"

namespace cuguard::checks {

struct Twin {
  const track::Kernel* kernel = nullptr;
  driver::KernelTraits original;
  twin::Plan plan;
  std::vector<Range> variables;  // By origin.
  std::uint64_t function = 0;
  Post* post = nullptr;
};

// What one origin stood for at a launch. For one whose address is in the PTX, `low` is zero.
struct Bound {
  std::uint64_t word = 0;
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  Where where = Where::device;
  track::Item block = {};  // If it is live or freed.
  // For a tensor: no other one touches it on that side.
  bool is_clear_before = false;
  bool is_clear_behind = false;
};

// A launch that was captured. By the time that its graph is instantiated, its tensors are gone.
struct Capture {
  track::CallSite call = {};
  std::vector<Bound> tensors = {};
};

// The last launch of an executable graph.
struct Replay {
  std::atomic<StackId> stack = 0;
  std::atomic<std::uint64_t> moment = 0;
};

// A launch, or a node of an executable graph: all that is needed to judge its records later.
struct Flight {
  std::uint32_t id = 0;      // What records call it.
  std::uint64_t serial = 0;  // Never another's.
  std::shared_ptr<const Twin> twin = {};
  track::CallSite call = {};
  Geometry geometry = {};
  StreamId stream = 0;
  std::shared_ptr<Replay> replay = {};
  std::uint64_t moment = 0;                                 // The tracker's.
  boost::container::small_vector<char, 64> arguments = {};  // Packed.
  boost::container::small_vector<Bound, 4> bounds = {};     // By origin.

  [[nodiscard]] std::string_view packed() const { return {arguments.data(), arguments.size()}; }
};

}  // namespace cuguard::checks
