// Remembers launches for as long as records of them may come.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "checks/twins/flight.hpp"

namespace cuguard::checks {

// Thread-safe.
class Flights {
 public:
  // A stream queues about a thousand launches before the host has to wait.
  static constexpr std::uint32_t kRemembered = 8192;
  static constexpr std::uint32_t kMostNodes = twin::Record::kLaunches / 4;

  // These give it its id.
  void add(Flight& flight);
  bool add_node(std::uint64_t executable, std::uint64_t node, Flight& flight);

  void note_capture(const track::Kernel& kernel, const Arguments& arguments,
                    const Geometry& geometry, Capture capture);
  std::optional<Capture> capture_of(const track::Kernel& kernel, const GraphNode& node);

  // One node, or all. Returns the graph's replay.
  std::shared_ptr<Replay> forget_nodes(std::uint64_t executable, std::optional<std::uint64_t> node);
  void forget_graph(std::uint64_t executable);
  // Null if it has no twins.
  std::shared_ptr<Replay> replay_of(std::uint64_t executable);

  std::optional<Flight> find(std::uint32_t id);

 private:
  struct Graph {
    std::shared_ptr<Replay> replay = std::make_shared<Replay>();
    std::multimap<std::uint64_t, std::uint32_t> ids;  // By node.
  };
  struct Tables {
    void retire(std::uint32_t id);

    std::uint64_t launches = 0;
    std::deque<Flight> recent;  // A ring.

    std::uint64_t nodes_added = 0;
    std::unordered_map<std::uint32_t, Flight> nodes;
    std::deque<std::uint32_t> retired;  // Nodes that may still be running.
    std::unordered_map<std::uint64_t, Graph> graphs;
    // By a hash of the launch, which a node has in any copy of its graph.
    std::unordered_map<std::uint64_t, Capture> captures;
  };

  Locked<Tables> tables_;
};

}  // namespace cuguard::checks
