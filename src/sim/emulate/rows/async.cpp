// Asynchronous copies, which are done at once, and the barriers in memory that wait for them.
// The decoder makes all their addresses generic.

#include <cstring>

#include "sim/emulate/rows/lanewise.hpp"
#include "sim/emulate/spaces.hpp"

namespace cuguard::emulate {
namespace {

// An mbarrier, whose 64 bits are opaque to programs.
struct MemoryBarrier {
  static constexpr unsigned kCountBits = 20;

  void settle() {
    if (pending != 0 || bytes != 0) return;
    phase = ~phase;
    pending = expected;
  }

  Bits expected : kCountBits;
  Bits pending : kCountBits;
  Bits bytes : 23;  // That are expected less those that have come, which may come first.
  Bits phase : 1;
};

// One thread's view of an instruction.
struct Thread {
  Bits operator[](unsigned index) const { return warp.value(instruction.operands[index])[lane]; }
  void give(Bits bits) const { warp.result(instruction.operands[0])[lane] = bits; }

  // Only the core that runs a block touches its shared memory.
  template <class Change>
  Bits change_barrier(unsigned index, Change change) const {
    char* bytes = Accessor(warp, Space::generic, Access::write).at((*this)[index], 8, lane);
    MemoryBarrier barrier;
    std::memcpy(&barrier, bytes, sizeof barrier);
    const Bits before = std::bit_cast<Bits>(barrier);
    change(barrier);
    barrier.settle();
    std::memcpy(bytes, &barrier, sizeof barrier);
    return before;
  }

  [[nodiscard]] bool has_left_phase(Bits phase) const {
    MemoryBarrier barrier;
    std::memcpy(&barrier, Accessor(warp, Space::generic, Access::read).at((*this)[1], 8, lane), 8);
    return barrier.phase != (phase & 1);
  }

  // What is beyond the first `available` bytes is filled with zeros.
  void copy(Bits offset, u32 size, u32 available) const {
    char* to = Accessor(warp, Space::generic, Access::write).at((*this)[0] + offset, size, lane);
    std::array<char, 16> bytes{};
    if (available != 0) {
      Accessor from(warp, Space::generic, Access::read);
      std::memcpy(bytes.data(), from.at((*this)[1] + offset, size, lane),
                  std::min(available, size));
    }
    std::memcpy(to, bytes.data(), size);
  }

  void copy_in_bulk() const {
    for (Bits at = 0; at < from_bits<u32>((*this)[2]); at += 16) copy(at, 16, 16);
  }

  Warp& warp;
  const Instruction& instruction;
  unsigned lane;
};

template <class Function>
Row by_threads(Function /*function*/, bool polls = false) {
  const Handler handler = [](Warp& warp, const Instruction& instruction, Lanes lanes) {
    for_each_lane(lanes, [&](unsigned lane) { Function()(Thread{warp, instruction, lane}); });
  };
  return {.plain = handler, .polls = polls};
}

template <bool kDrops, bool kExpectsBytes>
Row arrival() {
  return by_threads([](const Thread& thread) {
    const Bits count = kExpectsBytes || thread.instruction.operand_count < 3 ? 1 : thread[2];
    thread.give(thread.change_barrier(1, [&](MemoryBarrier& barrier) {
      if (kExpectsBytes) barrier.bytes += thread[2];
      if (kDrops) barrier.expected -= count;
      barrier.pending -= count;
    }));
  });
}

void add_memory_barrier_rows(Table& table) {
  table.add("mbarrier.init.b64", by_threads([](const Thread& thread) {
              thread.change_barrier(0, [&](MemoryBarrier& barrier) {
                barrier = {};
                barrier.expected = barrier.pending = thread[1];
              });
            }));
  table.add("mbarrier.arrive{,.noComplete}.b64", arrival<false, false>());
  table.add("mbarrier.arrive_drop{,.noComplete}.b64", arrival<true, false>());
  table.add("mbarrier.arrive.expect_tx.b64", arrival<false, true>());
  table.add("mbarrier.arrive_drop.expect_tx.b64", arrival<true, true>());
  table.add("mbarrier.expect_tx.b64", by_threads([](const Thread& thread) {
              thread.change_barrier(0, [&](MemoryBarrier& barrier) { barrier.bytes += thread[1]; });
            }));
  table.add("mbarrier.complete_tx.b64", by_threads([](const Thread& thread) {
              thread.change_barrier(0, [&](MemoryBarrier& barrier) { barrier.bytes -= thread[1]; });
            }));
  table.add("mbarrier.pending_count.b64",
            plain([](Bits state) -> Bits { return std::bit_cast<MemoryBarrier>(state).pending; }));
  table.add("mbarrier.{test,try}_wait.b64",
            by_threads(
                [](const Thread& thread) {
                  thread.give(to_bits(
                      thread.has_left_phase(std::bit_cast<MemoryBarrier>(thread[2]).phase)));
                },
                true));
  table.add(
      "mbarrier.{test,try}_wait.parity.b64",
      by_threads(
          [](const Thread& thread) { thread.give(to_bits(thread.has_left_phase(thread[2]))); },
          true));
  table.add("cp.async.mbarrier.arrive.noinc.b64", by_threads([](const Thread& thread) {
              thread.change_barrier(0, [](MemoryBarrier& barrier) { --barrier.pending; });
            }));
}

}  // namespace

void add_async_rows(Table& table) {
  table.add("cp.async", by_threads([](const Thread& thread) {
              const u32 size = std::bit_floor(std::clamp(from_bits<u32>(thread[2]), 4U, 16U));
              thread.copy(0, size, thread.instruction.operand_count > 3 ? thread[3] : size);
            }));
  table.add("cp.async.bulk.bulk_group",
            by_threads([](const Thread& thread) { thread.copy_in_bulk(); }));
  table.add("cp.async.bulk.mbarrier::complete_tx::bytes", by_threads([](const Thread& thread) {
              thread.copy_in_bulk();
              thread.change_barrier(3, [&](MemoryBarrier& barrier) { barrier.bytes -= thread[2]; });
            }));
  add_memory_barrier_rows(table);
}

}  // namespace cuguard::emulate
