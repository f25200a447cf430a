#include "checks/program.hpp"

namespace cuguard::test {
namespace {

class GpuFaults : public Checked {
 protected:
  Texts hear_of_fault_in(const std::set<ContextId>& contexts) {
    driver.faulted = contexts;
    for (int i = 0; i < 2; ++i) submit(events::Plain{}, status::illegal_address);
    return kinds();
  }
};

TEST_F(GpuFaults, BlameASuspectThatNoSyncHasCleared) {
  launch(kSum, kHostMemory);
  tell(events::StreamIdle{kStream + 1});
  submit(events::Plain{}, status::illegal_address);
  EXPECT_EQ(messages(),
            Texts{"parameter 1 of kernel sum holds a pointer to pageable host memory "
                  "(0x500000000000), which the GPU cannot reach; the GPU then faulted (E700)"});
}

TEST_F(GpuFaults, NameTheLastKernelsWithoutASuspect) {
  launch(kSum, kHostMemory);
  tell(events::StreamIdle{kStream});
  launch(kFill, 0);
  submit(events::Plain{}, status::illegal_address);
  EXPECT_NE(host.findings.at(0).stack(Role::launched), 0U);
  EXPECT_EQ(messages(), Texts{"the GPU faulted: cuCall met E700; the last kernels launched, "
                              "newest first: fill, sum"});
}

TEST_F(GpuFaults, AreQuietAfterTheirCause) {
  launch(kFill, kHostMemory);
  EXPECT_EQ(hear_of_fault_in({1}), Texts{"host-pointer"});
}

TEST_F(GpuFaults, ASyncClearsTheSuspectsOfItsOwnContextOnly) {
  launch(kSum, kHostMemory, kLegacyStream);
  FakeDriver::contexts = {2};
  tell(events::ContextIdle{0});
  tell(events::StreamIdle{kLegacyStream});
  free(allocate(8));
  FakeDriver::contexts = {1};
  EXPECT_EQ(hear_of_fault_in({1}), Texts{"host-pointer"});
}

TEST_F(GpuFaults, AnotherThreadsDefaultStreamClearsNothing) {
  launch(kSum, kHostMemory, kPerThreadStream);
  std::thread([&] { tell(events::StreamIdle{kPerThreadStream}); }).join();
  EXPECT_EQ(hear_of_fault_in({1}), Texts{"host-pointer"});
}

TEST_F(GpuFaults, BelongToTheContextThatFaultedWhicheverIsCurrent) {
  launch(kSum, kHostMemory);
  FakeDriver::contexts = {2};
  EXPECT_EQ(hear_of_fault_in({1}), Texts{"host-pointer"});
  submit(events::Plain{}, status::invalid_value);
  EXPECT_EQ(kinds(), Texts{"api-error"});
}

TEST_F(GpuFaults, MuteFailuresInTheirOwnContextUntilItEnds) {
  EXPECT_EQ(hear_of_fault_in({1}), Texts{"gpu-fault"});
  end_context(2);
  submit(events::Plain{}, status::invalid_value);
  EXPECT_EQ(kinds(), Texts{});
  end_context(1);
  submit(events::Plain{}, status::invalid_value);
  EXPECT_EQ(kinds(), Texts{"api-error"});
}

TEST_F(GpuFaults, AreOneFindingForAllTheContextsOfADevice) {
  launch(kSum, kHostMemory);
  FakeDriver::contexts = {3};
  EXPECT_EQ(hear_of_fault_in({3}), Texts{"host-pointer"});
  FakeDriver::contexts = {1};
  EXPECT_EQ(hear_of_fault_in({1, 3}), Texts{});
  FakeDriver::contexts = {5};
  EXPECT_EQ(hear_of_fault_in({1, 3, 5}), Texts{});
  FakeDriver::contexts = {2};
  EXPECT_EQ(hear_of_fault_in({1, 2, 3, 5}), Texts{"gpu-fault"});
}

TEST_F(GpuFaults, AreErrorsUnlessAProgramMayHaveAskedForThem) {
  for (const Status status :
       {status::misaligned_address, status::assertion, status::launch_failed}) {
    submit(events::Plain{}, status);
    end_context(1);
  }
  EXPECT_EQ(kinds(), (Texts{"gpu-fault", "api-error", "api-error"}));
}

TEST_F(GpuFaults, ExplainALibrarysFailure) {
  driver.faulted = {1};
  for (int i = 0; i < 2; ++i) submit(events::Plain{}, 5000, kLibraryCall);
  EXPECT_EQ(kinds(), Texts{"gpu-fault"});
}

TEST_F(GpuFaults, AreLookedForAtExit) {
  launch(kFill, 0);
  tell(events::Exit{}, kHostCall);
  EXPECT_EQ(kinds(), Texts{});
  driver.faulted = {1};
  tell(events::Exit{}, kHostCall);
  EXPECT_EQ(messages(), Texts{"the GPU faulted: E700 was pending when the program exited; the last "
                              "kernels launched, newest first: fill"});
}

}  // namespace
}  // namespace cuguard::test
