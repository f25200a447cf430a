// Shuffles, votes, matches and reductions among the threads of a warp that have met.

#include <algorithm>

#include "sim/emulate/rows/lanewise.hpp"

namespace cuguard::emulate {
namespace {

struct Answer {
  Bits value = 0;
  bool second = false;
};

// One thread's view of a meeting.
struct Member {
  [[nodiscard]] u32 operand(unsigned index) const {
    return from_bits<u32>(warp.value(instruction.operands[index])[lane]);
  }
  [[nodiscard]] Lanes party() const { return operand(instruction.operand_count - 1) & warp.met; }

  template <class Test>
  [[nodiscard]] Lanes those_who(Test test) const {
    return lanes_where(party(), [&](unsigned other) { return test(warp.posted[other]); });
  }
  [[nodiscard]] Lanes ayes() const { return those_who(from_bits<bool>); }
  [[nodiscard]] Lanes matches() const {
    const Type& type = instruction.mode.last_type;
    return those_who([&](Bits bits) { return type.extend(bits ^ warp.posted[lane]) == 0; });
  }

  const Warp& warp;
  const Instruction& instruction;
  unsigned lane;
};

// With `kIsShared`, all of one party get the same answer.
template <bool kIsShared, class Function>
Row collective(Function /*function*/) {
  const Handler handler = [](Warp& warp, const Instruction& instruction, Lanes lanes) {
    Answer answer;
    Lanes answered = 0;
    for_each_lane(lanes, [&](unsigned lane) {
      const Member member{warp, instruction, lane};
      if (!kIsShared || (answered >> lane & 1) == 0) {
        answered = kIsShared ? member.party() : 0;
        answer = Function()(member);
      }
      warp.result(instruction.operands[0])[lane] = answer.value;
      warp.result(instruction.second_result)[lane] = to_bits(answer.second);
    });
  };
  return {handler, handler, Flow::meeting};
}

enum class Shuffle { up, down, butterfly, index };

template <Shuffle kKind>
Row shuffle() {
  return collective<false>([](const Member& member) {
    const auto own = static_cast<int>(member.lane);
    const auto given = static_cast<int>(member.operand(2) % kLanes);
    const auto segment = static_cast<int>((member.operand(3) >> 8) % kLanes);
    const int limit = (own & segment) | (static_cast<int>(member.operand(3) % kLanes) & ~segment);
    const int source = std::array{own - given, own + given, own ^ given,
                                  (own & segment) | (given & ~segment)}[static_cast<int>(kKind)];
    const bool is_inside = kKind == Shuffle::up ? source >= limit : source <= limit;
    const int from = is_inside ? source : own;
    return Answer{(member.warp.met >> from & 1) != 0 ? member.warp.posted[from] : 0, is_inside};
  });
}

template <class T, class Combine>
Row reduction(Combine /*combine*/) {
  return collective<true>([](const Member& member) {
    T total = from_bits<T>(member.warp.posted[member.lane]);
    for_each_lane(member.party() & ~(1U << member.lane), [&](unsigned other) {
      total = Combine()(total, from_bits<T>(member.warp.posted[other]));
    });
    return Answer{to_bits(total)};
  });
}

void find_active(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_each_lane(lanes, [&](unsigned lane) { warp.result(instruction.operands[0])[lane] = lanes; });
}

}  // namespace

void add_collective_rows(Table& table) {
  table.add("activemask.b32", {find_active});
  table.add("shfl.sync.up.b32", shuffle<Shuffle::up>());
  table.add("shfl.sync.down.b32", shuffle<Shuffle::down>());
  table.add("shfl.sync.bfly.b32", shuffle<Shuffle::butterfly>());
  table.add("shfl.sync.idx.b32", shuffle<Shuffle::index>());

  table.add("vote.sync.ballot.b32",
            collective<true>([](const Member& m) { return Answer{m.ayes()}; }));
  table.add("vote.sync.any.pred",
            collective<true>([](const Member& m) { return Answer{to_bits(m.ayes() != 0)}; }));
  table.add("vote.sync.all.pred", collective<true>([](const Member& m) {
              return Answer{to_bits(m.ayes() == m.party())};
            }));
  table.add("vote.sync.uni.pred", collective<true>([](const Member& m) {
              return Answer{to_bits(m.ayes() == 0 || m.ayes() == m.party())};
            }));
  table.add("match.any.sync.b{32,64}",
            collective<false>([](const Member& m) { return Answer{m.matches()}; }));
  table.add("match.all.sync.b{32,64}", collective<true>([](const Member& m) {
              return m.matches() == m.party() ? Answer{m.party(), true} : Answer{};
            }));
  table.add("elect.sync", collective<false>([](const Member& m) {
              const unsigned leader = std::countr_zero(m.party());
              return Answer{leader, leader == m.lane};
            }));

  table.add("redux.sync.add.{u,s}32", reduction<u32>(std::plus()));
  table.add("redux.sync.and.b32", reduction<u32>(std::bit_and()));
  table.add("redux.sync.or.b32", reduction<u32>(std::bit_or()));
  table.add("redux.sync.xor.b32", reduction<u32>(std::bit_xor()));
  table.add("redux.sync.min.u32", reduction<u32>(std::ranges::min));
  table.add("redux.sync.min.s32", reduction<s32>(std::ranges::min));
  table.add("redux.sync.max.u32", reduction<u32>(std::ranges::max));
  table.add("redux.sync.max.s32", reduction<s32>(std::ranges::max));
}

}  // namespace cuguard::emulate
