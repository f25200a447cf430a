#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using CpuFaults = Checked;

TEST_F(CpuFaults, AreExplainedOnDeviceMemoryAndOnFreedMemory) {
  const std::uint64_t managed = allocate(8, resources::managed_memory);
  tell(events::CpuFault{managed, 0, true}, kHostCall);
  free(managed);
  tell(events::CpuFault{managed, 0, true}, kHostCall);
  tell(events::CpuFault{allocate(8) + 4, 0, false}, kHostCall);
  EXPECT_EQ(messages(), (Texts{"the CPU wrote to offset 0 of managed memory (8 B from cuCall) that "
                               "cuCall had already released",
                               "the CPU read offset 4 of device memory (8 B from cuCall)"}));
}

TEST_F(CpuFaults, InsideAReportedCallAreTheSameBug) {
  const std::uint64_t block = allocate(8);
  checks::Call call(kDriverCall, nullptr);
  checker->tell(call, events::Result{block});
  tell(events::CpuFault{block, 0, true}, kHostCall);
  EXPECT_EQ(kinds(), Texts{"null-argument"});
}

// This hangs if it is wrong.
TEST_F(CpuFaults, DoNotWaitForAThreadThatWasStoppedWithTheLock) {
  const std::uint64_t block = allocate(8);
  const auto tracker = checker->state().tracker.lock();
  for (const std::uint64_t address : {kHostMemory, block}) {
    std::thread([&] { EXPECT_TRUE(tell(events::CpuFault{address, 0, true}, kHostCall)); }).join();
  }
}

}  // namespace
}  // namespace cuguard::test
