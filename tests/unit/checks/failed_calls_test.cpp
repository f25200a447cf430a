#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using FailedCalls = Checked;

TEST_F(FailedCalls, AreWarningsUnlessTheyAreAnswers) {
  submit(events::Plain{}, status::not_ready, kRuntimeCall);
  submit(events::Plain{}, apis::cudnn.not_supported + 2, kLibraryCall);
  submit(events::Plain{}, status::invalid_value, kRuntimeCall);
  EXPECT_EQ(messages(), Texts{"cudaCall failed with E1"});
}

TEST_F(FailedCalls, AreQuietInsideAnotherCall) {
  const checks::Call outer(kRuntimeCall, nullptr);
  EXPECT_EQ(submit(events::Plain{}, status::invalid_context), status::invalid_context);
}

TEST_F(FailedCalls, ThatFindNoMemorySayWhoHoldsIt) {
  driver.capacity = 4096;
  allocate(256);
  allocate(8192);
  EXPECT_EQ(host.findings.at(0).holdings.at(0).bytes, 256U);
  EXPECT_EQ(
      messages(),
      Texts{"cuCall could not allocate 8.0 KiB of device memory: device 0 had 3.5 KiB free of 4.0 "
            "KiB; this process held 256 B, and contexts, pools and other processes 256 B"});
}

}  // namespace
}  // namespace cuguard::test
