#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using HandleRaces = Checked;

TEST_F(HandleRaces, NeedTwoThreadsInsideAtOnce) {
  const Handle handle{&resources::k_cudnnHandle_t, 0x600};
  tell(events::Create{handle}, kLibraryCall);
  const auto use_in_another_thread = [&] {
    std::thread([&] { submit(events::Enter{handle}, status::success, kLibraryCall); }).join();
    return status::success;
  };
  use_in_another_thread();
  use_in_another_thread();
  EXPECT_EQ(kinds(), Texts{});
  submit(events::Enter{handle}, use_in_another_thread, kLibraryCall);
  EXPECT_EQ(kinds(), Texts{"handle-race"});
}

}  // namespace
}  // namespace cuguard::test
