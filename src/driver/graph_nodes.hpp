// Reads the driver's descriptions of graph nodes and launches.
#pragma once

#include <optional>

#include "model/operands.hpp"
#include "toolkit/driver.hpp"

namespace cuguard::driver {

// The arguments of a launch, from the two ways in which the driver takes them.
Arguments arguments_of(void** parameters, void** extra);

// The first version of a launch's parameters is the start of the others, and always has its `func`.
GraphNode work_of(const CUDA_KERNEL_NODE_PARAMS& launch);
GraphNode work_of(const CUDA_MEMCPY3D& copy);
GraphNode work_of(const CUDA_MEMSET_NODE_PARAMS& set);

std::vector<GraphNode> work_of(CUgraph graph);

std::vector<CUgraphNode> handles_in(CUgraph graph);
// Nothing for a node of another type.
std::optional<GraphNode> launch_of(CUgraphNode node);
CUgraph child_of(CUgraphNode node);

}  // namespace cuguard::driver
