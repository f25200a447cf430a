// The launches that may not have ended yet. A dump names a kernel, and this finds its launch.
#pragma once

#include <deque>

#include "device_code/core_dump.hpp"
#include "track/kernel.hpp"

namespace cuguard::checks {

class LaunchLog {
 public:
  struct Entry {
    const track::Kernel* kernel = nullptr;  // Null for a graph.
    StackId stack = 0;
    ContextId context = 0;
    StreamId stream = 0;
    Geometry geometry = {};
    std::uint64_t hash = 0;
  };

  struct Match {
    StackId stack = 0;
    StackId graph_launch = 0;
    std::size_t others = 0;  // Later stacks that fit as well.
  };

  void add(const Entry& entry, bool is_captured);
  // Of one stream, or of all.
  void forget_ended(ContextId context, std::optional<StreamId> stream);

  [[nodiscard]] Match find(const device_code::DumpedFault& fault) const;

 private:
  std::deque<Entry> queued_;
  std::deque<Entry> captured_;
};

}  // namespace cuguard::checks
