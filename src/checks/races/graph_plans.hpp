// Keeps what each executable graph does to memory, and the calls that its nodes came from.
#pragma once

#include <unordered_map>

#include "checks/call.hpp"
#include "checks/races/graph_steps.hpp"

namespace cuguard::checks {

// Thread-safe.
class GraphPlans {
 public:
  GraphPlans(State& state, Footprints& footprints) : state_(state), footprints_(footprints) {}

  // `operands` are those of a library's call, whose own kernels say nothing.
  void note(const NodeOfGraph& place, const Operation& operation, std::span<const Touch> operands);

  void instantiate(Call& call, const events::Instantiate& made);
  void change(Call& call, const events::ChangeNode& change);
  void enable(const events::EnableNode& change);
  // For a graph, or an executable one. Any other object is none of its business.
  void forget(const Handle& handle);

  // Never null. At the first launch since a change, it adds the races within the graph.
  std::shared_ptr<const GraphWork> work_of(std::uint64_t executable, std::vector<Race>& races);

 private:
  struct Note {
    Operation operation;
    std::vector<Touch> operands;
  };
  using Notes = std::unordered_map<std::uint64_t, Note>;  // By node.

  struct Plan {
    std::uint64_t origin = 0;  // The serial of the graph that it was made from.
    // After an update from another graph the program goes on naming the nodes by the handles of the
    // origin. Once it changes one, any of them may be that.
    bool has_own_handles = true;
    bool is_stale = false;
    std::vector<Range> own_blocks = {};
    std::vector<GraphStep> steps = {};
    std::set<std::uint64_t> disabled = {};  // They stay so through an update.
    std::shared_ptr<const GraphWork> work = {};
  };

  GraphStep read(Call& call, const GraphNode& node, const Note* note,
                 std::span<const Range> own_blocks);

  State& state_;
  Footprints& footprints_;
  Locked<std::unordered_map<std::uint64_t, Notes>> notes_;  // By graph.
  Locked<std::unordered_map<std::uint64_t, Plan>> plans_;   // By executable graph.
};

}  // namespace cuguard::checks
