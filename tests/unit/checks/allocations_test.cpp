#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using Allocations = Checked;

TEST_F(Allocations, WhatIsNotFreedIsOwed) {
  free(allocate(100));
  allocate(30, resources::stream_ordered_memory);
  tell(events::Adopt{&resources::registered_memory, kHostMemory, 4});
  EXPECT_EQ(leaked().owed_bytes, 34U);
}

TEST_F(Allocations, ALibrarysOwnAndAGraphsMemoryAreNot) {
  {
    const checks::Call outer(kLibraryCall, nullptr);
    allocate(8);
  }
  submit(events::BeginCapture{kStream});
  driver.capturing = {kStream};
  EXPECT_NE(allocate(8, resources::stream_ordered_memory), 0U);
  EXPECT_EQ(leaked().owed_count, 0U);
}

TEST_F(Allocations, EachImportTakesACloseOfItsOwn) {
  driver.blocks[kDeviceMemory].size = 64;
  for (int i = 0; i < 2; ++i) tell(events::Import{&resources::ipc_memory, kDeviceMemory});
  submit(events::Release{kDeviceMemory, Releaser::ipc_close});
  EXPECT_EQ(leaked().owed_bytes, 64U);
  submit(events::Release{kDeviceMemory, Releaser::ipc_close});
  EXPECT_EQ(leaked().owed_bytes, 0U);
}

}  // namespace
}  // namespace cuguard::test
