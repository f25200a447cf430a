#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using ResultPointers = Checked;

TEST_F(ResultPointers, NullAndDeviceMemoryAreNoPlaceForAResult) {
  EXPECT_TRUE(tell(events::Result{0}, kRuntimeCall));
  EXPECT_FALSE(tell(events::Result{allocate(8)}, kRuntimeCall));
  EXPECT_EQ(messages(), (Texts{"cudaCall was given null as the place for its result",
                               "cudaCall was given a device pointer as the place for its result"}));
}

TEST_F(ResultPointers, HostAndManagedMemoryAre) {
  EXPECT_TRUE(tell(events::Result{kHostMemory}, kRuntimeCall));
  EXPECT_TRUE(tell(events::Result{allocate(8, resources::managed_memory)}, kRuntimeCall));
}

}  // namespace
}  // namespace cuguard::test
