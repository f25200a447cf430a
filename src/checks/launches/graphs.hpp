// Freed memory that an executable graph still points at.
#pragma once

#include <unordered_map>

#include "checks/findings.hpp"
#include "checks/launches/launches.hpp"
#include "model/objects.hpp"

namespace cuguard::checks {

class Graphs {
 public:
  void on(Call& call, const events::Instantiate& made) {
    if (!call.is_judged()) return;
    Executable scanned;
    for (const driver::Node& node : call.state().driver.nodes_of(made.graph)) {
      scanned.nodes.push_back(read(call.state(), node));
    }
    (*executables_.lock())[made.executable] = std::move(scanned);
  }

  void on(Call& call, const events::ChangeNode& change) {
    Node replacement = read(call.state(), {change.node, change.kernel, change.arguments});
    const auto executables = executables_.lock();
    Executable& known = (*executables)[change.executable];
    // After an update from another graph the nodes have other handles, and any of them may be
    // meant.
    if (std::erase_if(known.nodes, [&](const Node& node) { return node.handle == change.node; }) ==
        0) {
      known.nodes.clear();
    }
    known.nodes.push_back(std::move(replacement));
    known.sound_at.reset();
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
    std::string_view kernel;  // Empty for a copy or a memset.
    std::vector<Word> words;  // Those that may be in tracked memory.
  };

  struct Executable {
    std::vector<Node> nodes;
    std::optional<std::uint64_t> sound_at;  // Blocks::releases() when nothing was wrong.
  };

  static Node read(State& state, const driver::Node& node) {
    Node read{node.handle, {}, {}};
    for (const std::uint64_t address : node.addresses) read.words.push_back({address, 0, true});
    const track::Kernel* kernel = state.kernels.find(node.kernel);
    if (kernel == nullptr || kernel->is_vendors) return read;
    read.kernel = kernel->name;
    for (const Word& word : collect_words(*kernel, node.arguments, true)) {
      if (state.inheritance.pages.may_contain(word.value)) read.words.push_back(word);
    }
    return read;
  }

  static LaunchVerdict check(State& state, const Node& node) {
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

  LaunchVerdict check(State& state, std::uint64_t executable) {
    const std::uint64_t releases = state.tracker->blocks.releases();
    const auto executables = executables_.lock();
    const auto known = executables->find(executable);
    LaunchVerdict verdict;
    if (known == executables->end() || known->second.sound_at == releases) return verdict;
    for (const Node& node : known->second.nodes) {
      LaunchVerdict part = check(state, node);
      if (part.suspect) verdict.suspect = std::move(part.suspect);
      if (!part.error) continue;
      verdict.error = part.error->with_flag(Fact::is_in_graph);
      return verdict;
    }
    known->second.sound_at = releases;
    return verdict;
  }

  Locked<std::unordered_map<std::uint64_t, Executable>, Rank::graphs> executables_;
};

}  // namespace cuguard::checks
