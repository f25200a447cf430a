#include "device_code/core_dump.hpp"

#include <gtest/gtest.h>

#include <set>

#include "device_code/kept_ptx.hpp"
#include "device_code/line_table.hpp"
#include "device_code/ptx/unit.hpp"
#include "device_code/staged_dump.hpp"
#include "device_code/twin/plan.hpp"
#include "text/strings.hpp"

namespace cuguard::device_code {
namespace {

using test::StagedDump;

// What follows "=> " on the frame's line.
std::string mark_of(const KernelFrame& frame) {
  const std::string text = read_required_file(frame.file);
  return std::string(split(split(text, "\n").at(frame.line - 1), "=> ").back());
}

TEST(LineTable, GivesAnInlinedCallTheCallerInItsOwnKernel) {
  const test::LoadedCubin cubin;
  const ElfView elf(cubin.bytes);
  for (const auto& [symbol, mark] :
       {std::pair{test::kStumble, "stumble"}, {test::kTally, "tally"}}) {
    std::set<std::string> calls;
    const auto [begin, end] = cubin.code.at(symbol);
    for (std::uint64_t address = begin; address < end; address += 16) {
      const std::vector<KernelFrame> frames = lines_at(elf, address);
      ASSERT_FALSE(frames.empty());
      if (frames.size() == 2 && frames[0].function == "_Z8count_upPi") {
        calls.insert(mark_of(frames[0]) + " " + mark_of(frames[1]));
      }
    }
    EXPECT_EQ(calls, std::set{std::string("access ") + mark});
    EXPECT_TRUE(lines_at(elf, end).empty());
  }
}

TEST(LineTable, GivesThePtxThatACubinKeepsItsLinesBack) {
  const ptx::Unit unit(
      ptx_in_cubin(read_required_file(CUGUARD_DEVICE_CODE_DIR "/cubin_with_lines")).at(0));
  const ptx::Unit* units = &unit;
  for (const auto& [symbol, mark] :
       {std::pair{test::kStumble, "stumble"}, {test::kTally, "tally"}}) {
    const twin::Plan plan = twin::make_twin({&units, 1}, symbol, {}).plan;
    const auto& access = plan.places.at(plan.checks.back().members.at(0).place);
    EXPECT_EQ(access.frame.function, "_Z8count_upPi");
    EXPECT_EQ(mark_of(access.frame), "access");
    EXPECT_EQ(mark_of(plan.places.at(access.caller).frame), mark);
  }
}

TEST(CoreDumps, NameTheKernelTheBlockAndTheWarp) {
  const DumpedFault fault = fault_in_dump(StagedDump{.empty_sections = 70000}.bytes()).value();
  EXPECT_EQ(fault.kernel, test::kStumble);
  EXPECT_TRUE(fault.frames.at(0).file.ends_with("/faults.cu"));
  EXPECT_EQ(fault.frames.at(0).function, test::kStumble);
  EXPECT_EQ(fault.geometry.value().block.x, 128U);
  EXPECT_EQ(fault.block.value().x, 5U);
  EXPECT_EQ(fault.warp, 2U);
  EXPECT_FALSE(fault.is_assertion);
}

TEST(CoreDumps, StillNameTheKernelAfterItsWarpHasEnded) {
  const DumpedFault fault = fault_in_dump(StagedDump{.has_warp_ended = true}.bytes()).value();
  EXPECT_EQ(fault.kernel, test::kStumble);
  EXPECT_NE(fault.frames.at(0).line, 0U);
  EXPECT_FALSE(fault.block);
}

TEST(CoreDumps, ShowATrapAsABreakpoint) {
  EXPECT_EQ(fault_in_dump(StagedDump{.exception = 0, .has_trapped = true}.bytes())
                .value()
                .block.value()
                .x,
            5U);
}

TEST(CoreDumps, ShowNothingWithoutAFaultAndSurviveDamage) {
  EXPECT_FALSE(fault_in_dump(StagedDump{.exception = 0}.bytes()));
  EXPECT_FALSE(fault_in_dump("no dump"));
  std::string bytes = StagedDump{}.bytes();
  std::size_t readable = 0;
  for (char& byte : bytes) {
    const char before = std::exchange(byte, '\xff');
    readable += fault_in_dump(bytes) ? 1 : 0;
    byte = before;
  }
  EXPECT_GT(readable, bytes.size() / 2);
}

}  // namespace
}  // namespace cuguard::device_code
