// Special registers. Each block is a cluster of its own.

#include <atomic>

#include "sim/emulate/block.hpp"
#include "sim/emulate/rows/lanewise.hpp"

namespace cuguard::emulate {
namespace {

template <class Function>
Row by_lane(Function /*function*/) {
  return {[](Warp& warp, const Instruction& instruction, Lanes lanes) {
    Register& result = warp.result(instruction.operands[0]);
    for_each_lane(lanes, [&](unsigned lane) { result[lane] = Function()(lane); });
  }};
}

template <class Function>
Row by_warp(Function /*function*/, bool polls = false) {
  const Handler handler = [](Warp& warp, const Instruction& instruction, Lanes /*lanes*/) {
    // The result is in a register of the decoder's, which no waiting lane has a value in.
    warp.result(instruction.operands[0]).fill(Function()(warp));
  };
  return {.plain = handler, .polls = polls};
}

template <unsigned kAxis>
void add_axis_rows(Table& table, const std::string& axis) {
  table.add("%tid" + axis, {[](Warp& warp, const Instruction& instruction, Lanes /*lanes*/) {
              warp.result(instruction.operands[0]) =
                  warp.block.grid.thread_indices[warp.number][kAxis];
            }});
  table.add("%ntid" + axis,
            by_warp([](Warp& warp) { return warp.block.grid.launch.block[kAxis]; }));
  table.add("%{ctaid,clusterid}" + axis,
            by_warp([](Warp& warp) { return warp.block.index[kAxis]; }));
  table.add("%{nctaid,nclusterid}" + axis,
            by_warp([](Warp& warp) { return warp.block.grid.launch.grid[kAxis]; }));
}

// There is no timing. Each look at a clock moves it far on, so that a wait for it is soon over.
Bits read_clock() {
  constexpr Bits kStep = 100'000;
  static constinit std::atomic<Bits> now = 0;
  return now += kStep;
}

}  // namespace

void add_special_rows(Table& table) {
  add_axis_rows<0>(table, ".x");
  add_axis_rows<1>(table, ".y");
  add_axis_rows<2>(table, ".z");

  table.add("%laneid", by_lane([](unsigned lane) { return lane; }));
  table.add("%lanemask_eq", by_lane([](unsigned lane) { return Bits{1} << lane; }));
  table.add("%lanemask_lt", by_lane([](unsigned lane) { return low_bits(lane); }));
  table.add("%lanemask_le", by_lane([](unsigned lane) { return low_bits(lane + 1); }));
  table.add("%lanemask_ge", by_lane([](unsigned lane) { return ~low_bits(lane); }));
  table.add("%lanemask_gt", by_lane([](unsigned lane) { return ~low_bits(lane + 1); }));
  table.add("WARP_SZ", by_warp([](Warp&) { return kLanes; }));
  table.add("%warpid", by_warp([](Warp& warp) { return warp.number; }));
  table.add("%nwarpid", by_warp([](Warp&) { return kThreadsPerMultiprocessor / kLanes; }));
  table.add("%smid", by_warp([](Warp& warp) { return warp.block.index[0] % kMultiprocessors; }));
  table.add("%nsmid", by_warp([](Warp&) { return kMultiprocessors; }));
  table.add("%{gridid,cluster_nctarank,cluster_nctaid.x,cluster_nctaid.y,cluster_nctaid.z}",
            by_warp([](Warp&) { return 1; }));
  table.add(
      "%{is_explicit_cluster,cluster_ctarank,cluster_ctaid.x,cluster_ctaid.y,cluster_ctaid.z}",
      by_warp([](Warp&) { return 0; }));

  table.add("%dynamic_smem_size",
            by_warp([](Warp& warp) { return warp.block.grid.launch.dynamic_shared_bytes; }));
  table.add("%total_smem_size",
            by_warp([](Warp& warp) { return warp.block.shared.size() - kReservedSharedBytes; }));
  // Cooperative groups keep their scratch space there.
  table.add("%reserved_smem_offset_{begin,0}", by_warp([](Warp&) { return 0; }));
  table.add("%reserved_smem_offset_1", by_warp([](Warp&) { return 64; }));
  table.add("%reserved_smem_offset_{end,cap}", by_warp([](Warp&) { return kReservedSharedBytes; }));

  table.add("%{clock,clock64,globaltimer,globaltimer_lo}",
            by_warp([](Warp&) { return read_clock(); }, true));
  table.add("%{clock,globaltimer}_hi", by_warp([](Warp&) { return read_clock() >> 32; }, true));
}

}  // namespace cuguard::emulate
