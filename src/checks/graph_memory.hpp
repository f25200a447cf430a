// The blocks that a graph allocates and frees at each launch. One that it does not free itself
// stays until the program, or another graph, does.
#pragma once

#include <map>
#include <unordered_map>

#include "checks/call.hpp"
#include "model/objects.hpp"

namespace cuguard::checks {

class GraphMemory {
 public:
  void after(Call& call, const events::Allocate& made) {
    if (made.stream != 0 && made.address != 0 && !call.subject) {
      on(call, events::PlanBlock{made.address, made.size});
    }
  }

  void on(Call& call, const events::PlanBlock& plan) {
    State& state = call.state();
    const SiteKey site = call.site(resources::graph_memory, state.driver.current_device());
    state.inheritance.pages.add(plan.address, plan.size);
    state.tracker->blocks.forget(plan.address, plan.address + plan.size);
    tables_->planned[plan.address] = {{plan.address, plan.size}, site};
    has_plans_ = true;
  }

  void on(Call& call, const events::Instantiate& made) {
    if (!has_plans_) return;
    // Within a graph, one address may be allocated and freed several times.
    std::map<std::uint64_t, int> balances;
    for (const GraphNode& node : call.state().nodes_of(made)) {
      if (node.allocated.address != 0) ++balances[node.allocated.address];
      if (node.freed != 0) --balances[node.freed];
    }
    const auto tables = tables_.lock();
    Outcome& outcome = tables->outcomes[made.executable] = {};
    for (const auto& [address, balance] : balances) {
      if (balance < 0) outcome.freed.push_back(address);
      if (balance > 0 && tables->planned.contains(address)) {
        outcome.kept.push_back(tables->planned.at(address));
      }
    }
  }

  void before(Call& /*call*/, const events::Destroy& destroy) {
    if (has_plans_ && destroy.handle.resource == &resources::k_CUgraphExec) {
      tables_->outcomes.erase(destroy.handle.value);
    }
  }

  void after(Call& call, const events::LaunchGraph& launch) {
    if (!has_plans_ || !call.has_succeeded()) return;
    Outcome outcome;
    if (const auto tables = tables_.lock(); tables->outcomes.contains(launch.executable)) {
      outcome = tables->outcomes.at(launch.executable);
    }
    const track::CallSite site = outcome.freed.empty() ? track::CallSite{} : call.call_site();
    const auto tracker = call.state().tracker.lock();
    for (const std::uint64_t address : outcome.freed) {
      tracker->release(address, Releaser::device_free, site);
    }
    for (const Block& block : outcome.kept) tracker->blocks.add(block.extent, block.site);
  }

 private:
  struct Block {
    track::Extent extent;
    SiteKey site;
  };
  // What a launch leaves changed.
  struct Outcome {
    std::vector<Block> kept;
    std::vector<std::uint64_t> freed;
  };
  struct Tables {
    std::unordered_map<std::uint64_t, Block> planned;     // By address.
    std::unordered_map<std::uint64_t, Outcome> outcomes;  // By executable graph.
  };

  std::atomic<bool> has_plans_ = false;
  Locked<Tables> tables_;
};

}  // namespace cuguard::checks
