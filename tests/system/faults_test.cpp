// --explain-faults, which needs a real driver.

#include "harness.hpp"

namespace cuguard::test {
namespace {

const std::string kFaults = kBuild + "/tests/faults";
const std::string kFaultsSource = "tests/programs/faults.cu";

class GpuDumps : public System {
 protected:
  void SetUp() override { SKIP_WITHOUT(Device::gpu); }

  // The program must hear what it hears without cuguard.
  Report explain(const Words& command) const {
    Report report =
        check(command, {"--explain-faults", "--kernels=off", "--save", "run"}, Device::gpu);
    EXPECT_EQ(report.out, run(command).out) << report.err;
    for (const auto& entry : fs::directory_iterator(folder / "run")) {
      EXPECT_NE(entry.path().extension(), ".dump");
    }
    return report;
  }
};

class Faults : public GpuDumps, public testing::WithParamInterface<Words> {};

TEST_P(Faults, AreTracedToTheirLaunch) {
  const Report report = explain(Words{kFaults} + GetParam());
  const bool is_access = GetParam()[0] != "assert" && GetParam()[0] != "trap";
  const std::vector<Finding> faults = report.of_kind(is_access ? "gpu-fault" : "api-error");
  ASSERT_EQ(faults.size(), 1U) << report.err;
  EXPECT_TRUE(has(faults[0].message, "kernel stumble faulted"));
  EXPECT_TRUE(faults[0].passes_mark(kFaultsSource, "launch")) << report.err;
  // A write does not hold its warp up.
  if (GetParam()[0] != "write") {
    EXPECT_TRUE(has(report.err, "by warp 2 of block (5,0,0)"));
  }
  if (!is_access || GetParam()[0] == "write") return;
  for (const char* mark : {"access", "stumble"}) {
    EXPECT_TRUE(faults[0].passes_mark(kFaultsSource, mark, "kernel_stack")) << report.err;
  }
}

INSTANTIATE_TEST_SUITE_P(Gpu, Faults,
                         testing::ValuesIn(std::vector<Words>{{"address", "device"},
                                                              {"address", "graph"},
                                                              {"write", "device"},
                                                              {"write", "stream"},
                                                              {"write", "event"},
                                                              {"write", "query"},
                                                              {"write", "copy"},
                                                              {"write", "free"},
                                                              {"write", "exit"},
                                                              {"misaligned", "device"},
                                                              {"assert", "device"},
                                                              {"trap", "device"}}));

TEST_F(GpuDumps, ChangeNothingWithoutAFault) {
  EXPECT_EQ(explain({kFaults, "none", "graph"}).kinds(), Words{});
}

TEST_F(GpuDumps, LeaveTheUsersOwnSettingsAlone) {
  EXPECT_TRUE(has(explain({kFaults, "address", "own"}).err, "settings of its own"));
  check({"env", "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1", "CUDA_COREDUMP_FILE=mine", kFaults,
         "address", "device"},
        {"--explain-faults"}, Device::gpu);
  EXPECT_TRUE(fs::exists(folder / "mine"));
}

}  // namespace
}  // namespace cuguard::test
