// Freed memory and unloaded code that an executable graph still uses.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "checks/findings.hpp"
#include "checks/launches/launches.hpp"
#include "model/objects.hpp"

namespace cuguard::checks {

class Graphs {
 public:
  void on(Call& call, const events::Instantiate& made) {
    if (!call.is_judged()) return;
    State& state = call.state();
    std::vector<Node> nodes;
    for (const GraphNode& node : state.nodes_of(made)) {
      nodes.push_back(read(state, node, node.handle));
    }
    const std::uint64_t graph = state.serial_of({&resources::k_CUgraph, made.graph});
    const auto executables = executables_.lock();
    Executable& known = (*executables)[made.executable];
    if (!made.is_update) known = {.origin = graph};
    known.has_own_handles = !made.is_update || (graph != 0 && graph == known.origin);
    known.nodes.clear();
    known.codes.clear();
    known.add(nodes);
  }

  void on(Call& call, const events::ChangeNode& change) {
    std::vector<Node> replacements;
    for (const GraphNode& node : change.work) {
      replacements.push_back(read(call.state(), node, change.node));
    }
    const auto executables = executables_.lock();
    Executable& known = (*executables)[change.executable];
    std::erase_if(known.nodes, [&](const Node& node) {
      return !known.has_own_handles || node.handle == change.node;
    });
    known.has_own_handles = true;
    known.add(replacements);
  }

  void on(Call& /*call*/, const events::EnableNode& change) {
    const auto executables = executables_.lock();
    Executable& known = (*executables)[change.executable];
    known.disabled.erase(change.node);
    if (!change.is_enabled) known.disabled.insert(change.node);
    known.sound_at.reset();
  }

  void on(Call& call, const events::UnloadedCode& unload) {
    const auto has_it = [&](const auto& entry) { return entry.second.codes.contains(unload.code); };
    if (!call.is_judged() || std::ranges::none_of(*executables_.lock(), has_it)) return;
    const track::CallSite site = call.call_site();
    for (const auto executables = executables_.lock(); auto& [handle, known] : *executables) {
      if (known.codes.erase(unload.code) == 0) continue;
      known.sound_at.reset();
      for (Node& node : known.nodes) {
        if (node.code == unload.code && !node.unloaded) node.unloaded = site;
      }
    }
  }

  void before(Call& /*call*/, const events::Destroy& destroy) {
    if (destroy.handle.resource == &resources::k_CUgraphExec) {
      executables_->erase(destroy.handle.value);
    }
  }

  void before(Call& call, const events::LaunchGraph& launch) {
    if (!call.is_judged()) return;
    LaunchVerdict verdict = check(call.state(), launch.executable);
    act_on(call, verdict, launch.stream);
  }

 private:
  struct Node {
    std::uint64_t handle;
    std::uint64_t code;
    std::string_view kernel = {};  // Empty for a copy or a memset.
    std::vector<Word> words = {};  // Those that may be in tracked memory.
    std::optional<track::CallSite> unloaded = {};
  };

  struct Executable {
    void add(const std::vector<Node>& added) {
      nodes.insert(nodes.end(), added.begin(), added.end());
      for (const Node& node : added) codes.insert(node.code);
      sound_at.reset();
    }

    std::uint64_t origin = 0;  // The serial of the graph that it was made from.
    // After an update from another graph the nodes have that one's handles, while the program goes
    // on naming them by those of the origin. Any of them may then be meant.
    bool has_own_handles = true;
    std::vector<Node> nodes = {};
    std::set<std::uint64_t> codes = {};
    std::set<std::uint64_t> disabled = {};       // They stay so through an update.
    std::optional<std::uint64_t> sound_at = {};  // Tracker::releases() when nothing was wrong.
  };

  static Node read(State& state, const GraphNode& node, std::uint64_t handle) {
    Node read{handle, node.code};
    if (const auto& copy = node.transfer) {
      read.words = {{copy->destination.address, 0, true}, {copy->source.address, 0, true}};
    }
    const track::Kernel* kernel = state.kernels.find(node.kernel);
    if (kernel == nullptr || kernel->is_vendors) return read;
    read.kernel = kernel->name;
    for (Word& word : collect_words(*kernel, node.arguments, true)) {
      // Its PTX knows better than its signature, which Triton's kernels do not have.
      if (const std::uint64_t idle = kernel->idle_parameters; idle != 0 && word.parameter < 64) {
        word.is_pointer = (idle >> word.parameter & 1) == 0 &&
                          kernel->parameters[word.parameter].size == sizeof(void*);
      }
      if (state.inheritance.pages.may_contain(word.value)) read.words.push_back(word);
    }
    return read;
  }

  static LaunchVerdict check(State& state, const Node& node) {
    if (node.unloaded) {
      return {Finding(Kind::use_after_free)
                  .with(Use::graph_code)
                  .with(Fact::kernel, node.kernel)
                  .with(Fact::freed_by, node.unloaded->api)
                  .with(Role::freed, node.unloaded->stack),
              {}};
    }
    if (!node.kernel.empty()) {
      return check_launch(node.kernel, node.words, Judge::freed_memory, state);
    }
    for (const Word& word : node.words) {
      if (!state.find(word.value)) continue;
      const track::Place place = locate(word.value, state);
      if (place.where == Where::freed) {
        return {about(place.block, Kind::use_after_free, word.value).with(Use::graph_copy), {}};
      }
    }
    return {};
  }

  // Tensors are freed all the time, and only the free of one of these calls for another look.
  static void watch_tensors(State& state, const Executable& known) {
    const auto tracker = state.tracker.lock();
    if (tracker->last_tensor() == 0) return;
    for (const Node& node : known.nodes) {
      for (const Word& word : node.words) {
        if (track::Item* piece = tracker->pooled.find(word.value)) piece->is_in_graph = true;
      }
    }
  }

  LaunchVerdict check(State& state, std::uint64_t executable) {
    const std::uint64_t releases = state.tracker->releases();
    const auto executables = executables_.lock();
    const auto found = executables->find(executable);
    LaunchVerdict verdict;
    if (found == executables->end()) return verdict;
    Executable& known = found->second;
    if (known.sound_at == releases || (!known.has_own_handles && !known.disabled.empty())) {
      return verdict;
    }
    for (const Node& node : known.nodes) {
      if (known.disabled.contains(node.handle)) continue;
      LaunchVerdict part = check(state, node);
      if (part.suspect) verdict.suspect = std::move(part.suspect);
      if (!part.error) continue;
      verdict.error = part.error->with_flag(Fact::is_in_graph);
      return verdict;
    }
    known.sound_at = releases;
    watch_tensors(state, known);
    return verdict;
  }

  Locked<std::unordered_map<std::uint64_t, Executable>, Rank::graphs> executables_;
};

}  // namespace cuguard::checks
