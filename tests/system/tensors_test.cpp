// Tensors inside a framework's pool, with a stand-in for PyTorch's.

#include "harness.hpp"

namespace cuguard::test {
namespace {

const std::string kTensorUser = "tests/programs/tensor_user.py";

class InAPool : public System, public testing::WithParamInterface<Device> {
 protected:
  void SetUp() override { SKIP_WITHOUT(GetParam()); }

  // The program has one finding, at its marked line; and none once it is fixed.
  Finding only_finding(const std::string& program, const std::string& mark) {
    EXPECT_EQ(check(tensor_user({program, "--fixed"}), {}, GetParam()).kinds_and_growth(), Words{});
    const Report report = check(tensor_user({program}), {}, GetParam());
    EXPECT_EQ(report.kinds_and_growth().size(), 1U) << report.err;
    text = report.err;
    Finding finding = report.of_kind(report.kinds_and_growth().at(0)).at(0);
    EXPECT_TRUE(finding.passes_mark(kTensorUser, mark)) << text;
    return finding;
  }

  std::string text;
};

TEST_P(InAPool, AnOverrunHasItsPythonLineAndItsLineInTheKernel) {
  for (const auto& [program, mark] : {std::pair{"overrun", "overrun"},
                                      {"overrun_into_the_next", "overrun"},
                                      {"in_a_graph", "in_a_graph"}}) {
    const Finding finding = only_finding(program, mark);
    EXPECT_EQ(finding.kind + " " + finding.severity, "buffer-overrun error");
    EXPECT_TRUE(finding.passes_mark("tests/programs/extension.cu", "fill", "kernel_stack")) << text;
  }
}

TEST_P(InAPool, AFreedTensorHasTheLineThatDroppedIt) {
  const Finding finding = only_finding("freed", "freed");
  EXPECT_EQ(finding.kind, "use-after-free");
  EXPECT_TRUE(finding.passes_mark(kTensorUser, "dropped", "freed_at"));
  EXPECT_TRUE(has(finding.fix, "keep a reference to the tensor"));
}

TEST_P(InAPool, KeptOutputsAreGrowthThoughThePoolDoesNotGrow) {
  EXPECT_EQ(only_finding("keeps_outputs", "keeps_outputs").message,
            "this site grew steadily through the run, to 400.0 MiB in 100 tensors from PyTorch");
}

TEST_P(InAPool, TensorsHoldTheMemoryThatHasRunOut) {
  const Finding finding = only_finding("runs_out", "runs_out");
  EXPECT_TRUE(has(finding.message, "had reserved 512.0 MiB, and had 4.0 MiB of that in tensors"));
  EXPECT_TRUE(has(text, "by library: PyTorch 4.0 MiB, libextension.so 1.0 KiB"));
  EXPECT_TRUE(has(text, "4.0 MiB in PyTorch's tensors (512.0 MiB reserved) and 1.0 KiB outside"));
  EXPECT_EQ(reported("/summary/processes/0/framework_pools/at_peak/outside_bytes"), "1024");
}

TEST_P(InAPool, AWatchShowsTheTensorsAsTheyAreNow) {
  Background job(Words{kLauncher} + flags_for(GetParam()) + tensor_user({"waits"}), folder);
  job.read_line();
  const std::string sample = cuguard({"watch", std::to_string(job.pid()), "--samples", "1"}).out;
  EXPECT_TRUE(has(sample, "now, 1.0 KiB in PyTorch's tensors (512.0 MiB reserved)"));
  EXPECT_TRUE(has(sample, "tensor from PyTorch"));
  EXPECT_FALSE(has(sample, "from cudaMalloc"));
  EXPECT_EQ(job.finish().status, 0);
}

TEST_P(InAPool, TheProfilerIsStillTold) {
  EXPECT_EQ(check(tensor_user({"overrun", "--fixed"}), {}, GetParam()).out, "8192\n");
}

TEST_P(InAPool, OnlySegmentsAreSeenWhenItIsOffOrUnknown) {
  const Report off = check(tensor_user({"overrun_into_the_next"}), {"--pools", "off"}, GetParam());
  EXPECT_EQ(off.kinds(), Words{});
  EXPECT_FALSE(has(off.err, "tensors"));
  const Report unknown = check(tensor_user({"overrun_into_the_next"}, "unknown"), {}, GetParam());
  EXPECT_EQ(unknown.kinds(), Words{});
  EXPECT_TRUE(has(unknown.err, "PyTorch is not known, so only its pool's segments were seen"));
}

TEST_P(InAPool, SizesAreRoundedWithoutItsAllocator) {
  const Report within = check(tensor_user({"overrun"}, "renamed"), {}, GetParam());
  EXPECT_EQ(within.kinds(), Words{});
  EXPECT_TRUE(has(within.err, "sizes are rounded up"));
  EXPECT_EQ(check(tensor_user({"overrun_into_the_next"}, "renamed"), {}, GetParam()).kinds(),
            Words{"buffer-overrun"});
}

INSTANTIATE_TEST_SUITE_P(Emulated, InAPool, testing::Values(Device::emulated));
INSTANTIATE_TEST_SUITE_P(Gpu, InAPool, testing::Values(Device::gpu));

}  // namespace
}  // namespace cuguard::test
