// The tracked memory that each executable graph points at.
#pragma once

#include <cuda.h>

#include <unordered_map>

#include "os/locked.hpp"
#include "track/check_launch.hpp"

namespace cuguard::preload {

class Graphs {
 public:
  // Reads the nodes of the graph that `executable` was made or updated from.
  void scan(CUgraphExec executable, CUgraph graph);

  // The node has new parameters: those of a kernel, or else ones that are not followed.
  void replace_node(CUgraphExec executable, CUgraphNode node,
                    const CUDA_KERNEL_NODE_PARAMS* kernel);
  void forget(CUgraphExec executable);

  track::LaunchVerdict check(CUgraphExec executable);

  struct Use {
    CUgraphNode node;
    std::string_view what;  // A kernel's name, or empty for a copy or a memset.
    std::vector<track::Word> words;
  };

 private:
  struct Executable {
    std::vector<Use> uses;
    std::optional<std::uint64_t> sound_at;  // Blocks::releases() when nothing was wrong.
  };

  Locked<std::unordered_map<CUgraphExec, Executable>, Rank::graphs> executables_;
};

}  // namespace cuguard::preload
