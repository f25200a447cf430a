#include "sim/emulate/order.hpp"

#include <queue>

namespace cuguard::emulate {
namespace {

// Instructions that always run one after the other.
struct Piece {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool falls_through = false;
  std::vector<std::size_t> successors = {};
  std::vector<std::size_t> forward = {};       // The successors that close no loop.
  std::vector<std::size_t> predecessors = {};  // By those edges.
  std::vector<std::size_t> latches = {};       // From which a loop comes back to it.
  int depth = 0;                               // In loops, without one that it is the head of.
};

bool ends_piece(const Instruction& instruction) {
  return instruction.flow == Flow::branch || instruction.flow == Flow::leave ||
         instruction.flow == Flow::exit;
}

std::vector<Piece> split_into_pieces(const std::vector<Instruction>& code) {
  std::vector<bool> begins(code.size() + 1);
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (ends_piece(code[i])) begins[i + 1] = true;
    if (code[i].flow == Flow::branch) begins[code[i].number] = true;
  }
  std::vector<Piece> pieces;
  std::vector<std::size_t> piece_at(code.size());
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (i == 0 || begins[i]) pieces.push_back({i});
    pieces.back().end = i + 1;
    piece_at[i] = pieces.size() - 1;
  }
  for (Piece& piece : pieces) {
    const Instruction& last = code[piece.end - 1];
    piece.falls_through = !ends_piece(last) || last.guard != kNoSlot;
    if (piece.falls_through) piece.successors.push_back(piece_at[piece.end]);
    if (last.flow == Flow::branch) piece.successors.push_back(piece_at[last.number]);
  }
  return pieces;
}

// An edge closes a loop if it leads to a piece that a search in depth has not left yet.
void classify_edges(std::vector<Piece>& pieces) {
  enum Visit : std::uint8_t { kNotYet, kOpen, kClosed };
  std::vector<Visit> visits(pieces.size());
  std::vector<std::pair<std::size_t, std::size_t>> stack{{0, 0}};
  visits[0] = kOpen;
  while (!stack.empty()) {
    const std::size_t from = stack.back().first;
    const std::size_t edge = stack.back().second++;
    if (edge == pieces[from].successors.size()) {
      visits[from] = kClosed;
      stack.pop_back();
      continue;
    }
    const std::size_t to = pieces[from].successors[edge];
    if (visits[to] == kOpen) {
      pieces[to].latches.push_back(from);
      continue;
    }
    pieces[from].forward.push_back(to);
    pieces[to].predecessors.push_back(from);
    if (visits[to] == kNotYet) {
      visits[to] = kOpen;
      stack.emplace_back(to, 0);
    }
  }
}

void measure_depths(std::vector<Piece>& pieces) {
  std::vector<std::size_t> last_head(pieces.size(), SIZE_MAX);
  for (std::size_t head = 0; head < pieces.size(); ++head) {
    last_head[head] = head;
    for (std::vector<std::size_t> left = pieces[head].latches; !left.empty();) {
      const std::size_t member = left.back();
      left.pop_back();
      if (std::exchange(last_head[member], head) == head) continue;
      ++pieces[member].depth;
      left.insert(left.end(), pieces[member].predecessors.begin(),
                  pieces[member].predecessors.end());
    }
  }
}

std::vector<std::size_t> sort_pieces(const std::vector<Piece>& pieces) {
  const auto is_later = [&](std::size_t a, std::size_t b) {
    return std::pair(-pieces[a].depth, a) > std::pair(-pieces[b].depth, b);
  };
  std::priority_queue<std::size_t, std::vector<std::size_t>, decltype(is_later)> ready(is_later);
  std::vector<std::size_t> placed_predecessors(pieces.size());
  std::vector<std::size_t> order;
  for (ready.push(0); !ready.empty();) {
    order.push_back(ready.top());
    ready.pop();
    for (const std::size_t next : pieces[order.back()].forward) {
      if (++placed_predecessors[next] == pieces[next].predecessors.size()) ready.push(next);
    }
  }
  return order;
}

}  // namespace

std::vector<Instruction> in_order_of_flow(const std::vector<Instruction>& code) {
  std::vector<Piece> pieces = split_into_pieces(code);
  classify_edges(pieces);
  measure_depths(pieces);
  const std::vector<std::size_t> order = sort_pieces(pieces);

  std::vector<Instruction> ordered;
  std::vector<std::int64_t> moved_to(code.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    const Piece& piece = pieces[order[i]];
    moved_to[piece.begin] = std::ssize(ordered);
    ordered.insert(ordered.end(), &code[piece.begin], &code[piece.end - 1] + 1);
    if (piece.falls_through && (i + 1 == order.size() || order[i + 1] != order[i] + 1)) {
      ordered.push_back({.flow = Flow::branch, .number = static_cast<std::int64_t>(piece.end)});
    }
  }
  for (std::int64_t i = 0; i < std::ssize(ordered); ++i) {
    if (ordered[i].flow == Flow::branch) ordered[i].number = moved_to[ordered[i].number] - i;
  }
  return ordered;
}

}  // namespace cuguard::emulate
