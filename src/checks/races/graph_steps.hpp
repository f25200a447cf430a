// What the nodes of a graph do together, and which of them race with each other.
#pragma once

#include "checks/races/detector.hpp"
#include "checks/races/touches.hpp"

namespace cuguard::checks {

struct GraphStep {
  std::uint64_t handle = 0;
  std::vector<std::size_t> after = {};
  Operation operation = {};
  std::vector<PlacedTouch> touches = {};
  Link link = {};
};

// A launch of the graph, as other work sees it.
struct GraphWork {
  std::vector<Access> accesses;
  Link link;
};

// In a graph with more nodes, no two are held against each other.
inline constexpr std::size_t kMostComparedNodes = 16384;

// Adds the races among the steps to `races`.
GraphWork combine(std::span<const GraphStep> steps, StreamChecks checks, std::vector<Race>& races);

}  // namespace cuguard::checks
