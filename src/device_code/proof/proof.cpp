// Follows all ways through a slice.

#include "device_code/proof/proof.hpp"

#include <map>

#include "device_code/proof/induction.hpp"

namespace cuguard::proof {
namespace {

class Walker {
 public:
  Walker(const Slice& slice, const Premises& premises)
      : slice_(slice), machine_(slice, premises, knowledge_) {}

  Proof prove() && {
    if (!slice_.blocks.empty()) walk(kNone, {std::vector<const Content*>(slice_.registers)});
    Proof proof{{}, knowledge_.work};
    for (std::size_t goal = 0; goal < slice_.goals.size(); ++goal) {
      if (slice_.blocks.empty() || has_given_up() || machine_.doubts()[goal]) {
        proof.doubtful.push_back(slice_.goals[goal].statement);
      }
    }
    return proof;
  }

 private:
  using Edges = std::vector<std::pair<Index, Way>>;  // With the block that each leads to.

  struct Turn {
    std::vector<Way> returns;
    Edges exits;
  };

  [[nodiscard]] bool has_given_up() const { return knowledge_.work > kMostWork; }

  [[nodiscard]] bool is_in(Index loop, Index block) const {
    Index around = slice_.blocks[block].loop;
    while (around != loop && around != kNone) around = slice_.loops[around].outer;
    return around == loop;
  }

  Edges run_block(const Block& block, Way way) {
    for (const Step& step : block.steps) {
      if (has_given_up()) return {};
      machine_.run(step, way);
    }
    Edges edges;
    for (const Block::Exit& exit : block.exits) {
      knowledge_.work += 1 + way.registers.size() / 32;
      if (has_given_up()) return {};
      edges.emplace_back(exit.target, way);
      if (!machine_.assume(exit.condition, edges.back().second)) edges.pop_back();
    }
    return edges;
  }

  Edges run_loop(Index loop, Way entry) {
    if (machine_.rehearsed_from) {
      for (const Index reg : slice_.loops[loop].registers) entry.registers[reg] = nullptr;
      return walk(loop, std::move(entry)).exits;
    }
    machine_.rehearsed_from = knowledge_.next_symbol();
    Induction induction(slice_.loops[loop], std::move(entry), machine_, knowledge_);
    Turn turn = walk(loop, induction.start_of_rehearsal());
    machine_.rehearsed_from.reset();
    induction.guess(turn.returns);
    do {
      turn = walk(loop, induction.start_of_turn());
    } while (!has_given_up() && !induction.confirm(turn.returns));
    return std::move(turn.exits);
  }

  // One turn of a loop, or the whole function.
  Turn walk(Index loop, Way start) {
    const Index head = loop != kNone ? slice_.loops[loop].head : 0;
    Turn turn;
    std::map<Index, Way> waiting;
    waiting.emplace(head, std::move(start));
    while (!waiting.empty() && !has_given_up()) {
      auto next = waiting.extract(waiting.begin());
      const Block& block = slice_.blocks[next.key()];
      for (auto& [target, way] : block.loop == loop
                                     ? run_block(block, std::move(next.mapped()))
                                     : run_loop(block.loop, std::move(next.mapped()))) {
        if (target == head) {
          turn.returns.push_back(std::move(way));
        } else if (!is_in(loop, target)) {
          turn.exits.emplace_back(target, std::move(way));
        } else if (const auto known = waiting.find(target); known != waiting.end()) {
          machine_.merge(way, known->second);
        } else {
          waiting.emplace(target, std::move(way));
        }
      }
    }
    return turn;
  }

  const Slice& slice_;
  Knowledge knowledge_;
  Machine machine_;
};

}  // namespace

Proof prove(const Slice& slice, const Premises& premises) {
  return Walker(slice, premises).prove();
}

}  // namespace cuguard::proof
