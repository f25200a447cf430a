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

TEST_F(FailedCalls, OfAProbeAndOfCudnn8MayBeAnswersToo) {
  constexpr Callee kProbe{"cuProbe", apis::driver, Effect::probes};
  submit(events::Plain{}, status::invalid_value, kProbe);
  submit(events::Plain{}, status::cudnn_8_not_supported, kLibraryCall);
  submit(events::Plain{}, status::cudnn_8_bad_parameter, kLibraryCall);
  EXPECT_EQ(messages(), Texts{"cudnnCall failed with E3"});
}

TEST_F(FailedCalls, GiveTheDriversOwnReasonForThatCall) {
  tell(events::DriverStarted{});
  submit(events::Plain{}, [&] {
    driver.log("the block is too large");
    return status::invalid_value;
  });
  submit(events::Plain{}, status::invalid_value);
  EXPECT_EQ(messages(), (Texts{"cuCall failed with E1; the driver says: the block is too large",
                               "cuCall failed with E1"}));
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
