#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using ForkUse = Checked;

TEST_F(ForkUse, IsReportedAtItsFirstPlaceButNotForTeardown) {
  constexpr Callee kFree{"cudaFree", apis::runtime, Effect::releases};
  inheritance->process_with_cuda = getppid();
  submit(events::Plain{}, 3, kFree);
  EXPECT_EQ(kinds(), Texts{});
  for (int i = 0; i < 2; ++i) submit(events::Plain{}, 3, kRuntimeCall);
  EXPECT_EQ(kinds(), Texts{"fork-use"});
}

TEST_F(ForkUse, IsNotTheCauseInTheProcessThatStartedCuda) {
  tell(events::DriverStarted{});
  submit(events::Plain{}, 3, kRuntimeCall);
  EXPECT_EQ(kinds(), Texts{"api-error"});
}

}  // namespace
}  // namespace cuguard::test
