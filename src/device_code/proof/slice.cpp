#include "device_code/proof/slice.hpp"

#include <utility>

namespace cuguard::proof {
namespace {

constexpr std::size_t kDeepestLoop = 24;

// Numbers things anew, in the order in which they are found to be needed.
struct Numbering {
  explicit Numbering(std::size_t count) : numbers(count, kNone) {}

  void need(Index old) {
    if (numbers[old] != kNone) return;
    numbers[old] = needed.size();
    needed.push_back(old);
  }

  std::vector<Index> numbers;  // By the old number.
  std::vector<Index> needed;
};

void prune(Slice& slice) {
  Numbering registers(slice.registers), inputs(slice.inputs.size());
  const auto renumber = [&](Source& source) {
    if (source.kind != Source::kRegister && source.kind != Source::kInput) return;
    Numbering& numbering = source.kind == Source::kRegister ? registers : inputs;
    numbering.need(source.index);
    source.index = numbering.numbers[source.index];
  };
  std::vector<std::vector<Step*>> setters(slice.registers);
  for (Block& block : slice.blocks) {
    for (Block::Exit& exit : block.exits) renumber(exit.condition);
    for (Step& step : block.steps) {
      if (step.operation == Step::kAccess) {
        std::ranges::for_each(step.sources, renumber);
      } else {
        setters[step.result].push_back(&step);
        step.result = kNone;
      }
    }
  }
  for (Index next = 0; next < registers.needed.size(); ++next) {
    for (Step* step : setters[registers.needed[next]]) {
      step->result = next;
      std::ranges::for_each(step->sources, renumber);
    }
  }
  for (Block& block : slice.blocks) {
    std::erase_if(block.steps, [](const Step& step) { return step.result == kNone; });
    block.steps.shrink_to_fit();
  }
  for (Goal& goal : slice.goals) {
    for (Goal::Home& home : goal.homes) {
      inputs.need(home.input);
      home.input = inputs.numbers[home.input];
    }
  }
  std::vector<Input> kept;
  for (const Index old : inputs.needed) kept.push_back(slice.inputs[old]);
  slice.inputs = std::move(kept);
  slice.registers = registers.needed.size();
}

// In reverse postorder, without those that nothing leads to.
void sort_blocks(std::vector<Block>& blocks) {
  std::vector<Index> finished;
  std::vector<bool> is_seen(blocks.size());
  std::vector<std::pair<Index, std::size_t>> open{{0, 0}};  // With how many exits were followed.
  is_seen[0] = true;
  while (!open.empty()) {
    auto& [block, followed] = open.back();
    if (followed == blocks[block].exits.size()) {
      finished.push_back(block);
      open.pop_back();
    } else if (const Index target = blocks[block].exits[followed++].target; !is_seen[target]) {
      is_seen[target] = true;
      open.emplace_back(target, 0);
    }
  }
  Numbering order(blocks.size());
  std::for_each(finished.rbegin(), finished.rend(), [&](Index block) { order.need(block); });
  std::vector<Block> sorted;
  for (const Index old : order.needed) {
    for (Block::Exit& exit : sorted.emplace_back(std::move(blocks[old])).exits) {
      exit.target = order.numbers[exit.target];
    }
  }
  blocks = std::move(sorted);
}

// Inner loops first. A loop is all that leads back to its head without passing it.
bool find_loops(Slice& slice) {
  std::vector<Block>& blocks = slice.blocks;
  std::vector<std::vector<Index>> sources(blocks.size());
  for (Index block = 0; block < blocks.size(); ++block) {
    for (const Block::Exit& exit : blocks[block].exits) sources[exit.target].push_back(block);
  }
  std::vector<Index> outermost(blocks.size(), kNone);
  std::vector<std::size_t> depths(blocks.size());
  for (Index head = blocks.size(); head-- > 0;) {
    std::vector<Index> open = sources[head];
    std::erase_if(open, [&](Index source) { return source < head; });
    if (open.empty()) continue;
    const Index number = slice.loops.size();
    Loop& loop = slice.loops.emplace_back(Loop{head});
    while (!open.empty()) {
      const Index block = open.back();
      open.pop_back();
      const Index inner = std::exchange(outermost[block], number);
      if (inner == number) continue;
      if (block < head || ++depths[block] > kDeepestLoop) return false;
      (inner == kNone ? blocks[block].loop : slice.loops[inner].outer) = number;
      for (const Step& step : blocks[block].steps) {
        if (step.operation != Step::kAccess) loop.registers.push_back(step.result);
      }
      if (block != head) open.insert(open.end(), sources[block].begin(), sources[block].end());
    }
    std::ranges::sort(loop.registers);
    loop.registers.erase(std::unique(loop.registers.begin(), loop.registers.end()),
                         loop.registers.end());
  }
  return true;
}

}  // namespace

void arrange(Slice& slice) {
  sort_blocks(slice.blocks);
  prune(slice);
  if (!find_loops(slice)) slice.blocks.clear();
}

}  // namespace cuguard::proof
