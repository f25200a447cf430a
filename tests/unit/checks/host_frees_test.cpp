#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using HostFrees = Checked;

TEST_F(HostFrees, TheHeapIsNotGivenCudaMemory) {
  EXPECT_FALSE(tell(events::HostRelease{allocate(8)}, kHostCall));
  EXPECT_EQ(kinds(), Texts{"mismatched-free"});
  EXPECT_TRUE(tell(events::HostRelease{kHostMemory}, kHostCall));
}

TEST_F(HostFrees, RegisteredMemoryIsReportedAndReleased) {
  for (const std::uint64_t offset : {0, 8192}) {
    tell(events::Adopt{&resources::registered_memory, kHostMemory + offset, 4096});
  }
  tell(events::HostUnmap{kHostMemory + 4096, 4096}, kHostCall);
  EXPECT_EQ(kinds(), Texts{});
  EXPECT_TRUE(tell(events::HostRelease{kHostMemory}, kHostCall));
  tell(events::HostUnmap{kHostMemory, 16384}, kHostCall);
  EXPECT_EQ(wording::put_in_words(host.findings.at(0)).fix, "call cuMemHostUnregister before free");
  EXPECT_EQ(kinds(), Texts(2, "mismatched-free"));
}

// This hangs if it is wrong.
TEST_F(HostFrees, AnUnmapElsewhereTakesNoLock) {
  allocate(8);
  const auto tracker = checker->state().tracker.lock();
  std::thread([&] {
    EXPECT_TRUE(tell(events::HostUnmap{kHostMemory, 1 << 30}, kHostCall));
  }).join();
}

}  // namespace
}  // namespace cuguard::test
