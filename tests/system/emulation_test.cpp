// What --emulate does that a GPU does not, and programs of older releases on the simulated device.

#include <fmt/format.h>

#include "harness.hpp"

namespace cuguard::test {
namespace {

class Emulation : public System {
 protected:
  Report launch(const std::string& name, const Words& options = {}) const {
    return check({kBuild + "/tests/emulated", name}, options, Device::emulated);
  }
};

TEST_F(Emulation, PrintsAtTheNextSync) {
  const Report report = launch("print");
  EXPECT_EQ(report.out, "launched\n-3| 2.50|text|c|10000000000|%\ncudaSuccess\n");
  EXPECT_TRUE(has(report.err, "1 kernel checked; emulated on the simulated device\n"));
  EXPECT_EQ(reported("/summary/emulated"), "true");
  EXPECT_EQ(report.status, 0);
}

TEST_F(Emulation, IsNotWhatSimulateDoes) {
  const Report report = check({kBuild + "/tests/emulated", "print"});
  EXPECT_EQ(report.out, "launched\ncudaSuccess\n");
  EXPECT_EQ(report.kinds(), Words{"leak"});
  EXPECT_EQ(reported("/summary/emulated"), "false");
}

TEST_F(Emulation, NamesAKernelThatItSkipsAndDoesNotBlameTheProgramForGivingUp) {
  const Report report = launch("texture");
  EXPECT_TRUE(
      has(report.err,
          "kernel sample_texture was skipped: the emulator does not model tex.1d.v4.s32.s32"));
  EXPECT_TRUE(has(report.err, "which skipped 1 kernel"));
  EXPECT_EQ(reported("/summary/kernels/unchecked/0/skipped"), "true");
  EXPECT_EQ(report.kinds(), Words{});
  EXPECT_EQ(report.status, 1);
}

TEST_F(Emulation, BlamesAProgramThatGivesUpByItself) {
  EXPECT_EQ(launch("nothing").kinds(), Words{"leak"});
}

TEST_F(Emulation, ExcusesOnlyWhatMayFollowFromACallThatIsNotModelled) {
  const std::string after_gap = launch("gap").err;
  EXPECT_TRUE(has(after_gap, "note: null-argument"));
  EXPECT_TRUE(has(after_gap, "this may follow from cudaDeviceFlushGPUDirectRDMAWrites"));
  EXPECT_TRUE(has(after_gap, "error: mismatched-free"));
  EXPECT_TRUE(has(launch("no-gap").err, "error: null-argument"));
}

TEST_F(Emulation, LinksObjectsThatHaveOnlyPtx) {
  const Report report = check({kBuild + "/tests/emulated_linked", "print"}, {}, Device::emulated);
  EXPECT_TRUE(has(report.out, "|text|")) << report.err;
  EXPECT_EQ(report.status, 0);
}

TEST_F(Emulation, NamesAKernelWithoutPtx) {
  const Report report =
      check({kBuild + "/tests/scenarios_cubins", "kernel_without_ptx_runs"}, {}, Device::emulated);
  EXPECT_TRUE(has(report.err, "was skipped: it has no PTX"));
}

TEST_F(Emulation, NamesTheMathsThatItSkips) {
  const Report report =
      check({kBuild + "/samples/cudnn_pipeline", "--fixed"}, {}, Device::emulated);
  EXPECT_TRUE(has(report.err, "library maths was skipped: "));
  const std::string names = reported("/summary/skipped_maths");
  EXPECT_TRUE(has(names, "cudnnConvolutionForward"));
  EXPECT_FALSE(has(names, "cudnnSetStream"));
}

TEST_F(Emulation, StopsAKernelAtTheLimit) {
  const Report report = launch("spin", {"--emulate-limit", "100000", "--leak-check", "no"});
  ASSERT_EQ(report.kinds(), Words{"gpu-fault"}) << report.err;
  EXPECT_EQ(report.findings[0].message,
            "kernel spin was stopped: no block ended within 100000 instructions");
  EXPECT_TRUE(report.findings[0].passes_mark("tests/programs/emulated.cu", "spin"));
  EXPECT_EQ(report.out, "launched\ncudaErrorLaunchTimeout\n");
}

TEST_F(Emulation, StopsADeadlockAtOnce) {
  EXPECT_TRUE(has(launch("deadlock").err,
                  "kernel wait_at_two_barriers was stopped: all threads of block (0, 0, 0) wait at "
                  "barriers that cannot open"));
}

TEST_F(Emulation, SurvivesRegisteredMemoryThatIsGone) {
  const Report report = launch("unmapped", {"--passive"});
  EXPECT_EQ(report.out, "launched\ncudaErrorIllegalAddress\n");
  EXPECT_EQ(report.status, 1);
}

TEST_F(Emulation, SaysWhichThreadFaulted) {
  const Report report =
      check({kBuild + "/tests/scenarios_results", "fault_is_told_at_the_next_sync_and_ever_after"},
            {"--kernels", "off"}, Device::emulated);
  EXPECT_TRUE(has(report.err, "because thread (0, 0, 0) of block (0, 0, 0) writes 4 bytes at 0x"));
}

TEST_F(Emulation, ServesProgramsOfOlderReleases) {
  for (const int release : {11, 12}) {
    const Report report = check({fmt::format("{}/tests/older_release_{}", kBuild, release)});
    EXPECT_EQ(report.out, fmt::format("failures=0 release={} major=9 multiprocessors=132 after=-1 "
                                      "capture=0 place=-1\nscaled=0\nclipped=0\n",
                                      release));
    EXPECT_EQ(report.kinds(), Words{}) << report.err;
  }
}

TEST_F(Emulation, KernelsAreCheckedAlthoughCuda11LoadsThemUnseen) {
  const std::string runtime = "LD_PRELOAD=" + kBuild + "/tests/older/cudart_11/libcudart.so.11";
  const Result result =
      run({"env", runtime, kLauncher, "--emulate", kActor + "_linked", "overrun"});
  EXPECT_TRUE(has(result.err, "error: buffer-overrun: kernel "));
  EXPECT_TRUE(has(result.err, "; 1 kernel checked"));
}

}  // namespace
}  // namespace cuguard::test
