// Instructions that steer threads, which the warp itself carries out, and those with no effect.

#include "sim/emulate/block.hpp"
#include "sim/emulate/rows/lanewise.hpp"

namespace cuguard::emulate {
namespace {

void do_nothing(Warp& /*warp*/, const Instruction& /*instruction*/, Lanes /*lanes*/) {}

void trap(Warp& warp, const Instruction& /*instruction*/, Lanes lanes) {
  warp.stop(Ending::trap, std::countr_zero(lanes), "executes a trap");
}

template <class Function>
Row counting_barrier(Function /*function*/) {
  const Handler handler = [](Warp& warp, const Instruction& instruction, Lanes lanes) {
    const auto& barrier =
        warp.block.barrier(warp.value(instruction.operands[1])[std::countr_zero(lanes)]);
    const Bits result = to_bits(Function()(barrier.ayes, barrier.voters));
    for_each_lane(lanes,
                  [&](unsigned lane) { warp.result(instruction.operands[0])[lane] = result; });
  };
  return {.plain = handler, .flow = Flow::barrier};
}

}  // namespace

void add_control_rows(Table& table) {
  table.add("bra", {do_nothing, nullptr, Flow::branch});
  table.add("call", {do_nothing, nullptr, Flow::call});
  table.add("ret", {do_nothing, nullptr, Flow::leave});
  table.add("exit", {do_nothing, nullptr, Flow::exit});
  table.add("{trap,brkpt}", {trap});

  table.add("bar.warp.sync", {do_nothing, nullptr, Flow::meeting});
  table.add("{bar,barrier}.sync", {do_nothing, nullptr, Flow::barrier});
  table.add("{bar,barrier}.arrive", {do_nothing, nullptr, Flow::arrival});
  table.add("{bar,barrier}.red.popc.u32", counting_barrier([](u32 ayes, u32) { return ayes; }));
  table.add("{bar,barrier}.red.or.pred", counting_barrier([](u32 ayes, u32) { return ayes != 0; }));
  table.add("{bar,barrier}.red.and.pred",
            counting_barrier([](u32 ayes, u32 voters) { return ayes == voters; }));

  table.add("nanosleep.u32", {.plain = do_nothing, .polls = true});
  // Hints, and waits for what is always complete here.
  for (const char* pattern :
       {"{prefetch,prefetchu}{,.L1,.L2}", "{discard,applypriority}{,.L2}", "pmevent{,.mask}",
        "createpolicy.{fractional,range,cvt.L2}.b64", "griddepcontrol.{wait,launch_dependents}",
        "cp.async.{commit_group,wait_group,wait_all,mbarrier.arrive.b64}", "mbarrier.inval.b64",
        "cp.async.bulk.{commit_group,wait_group,wait_group.read,prefetch.L2}",
        "setmaxnreg.{inc,dec}.sync.u32"}) {
    table.add(pattern, {do_nothing});
  }
}

}  // namespace cuguard::emulate
