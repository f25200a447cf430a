// Who has a block or a handle, where that is not simply whoever made it.

#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using Ownership = Checked;

TEST_F(Ownership, AVendorsRetainAndReleaseLeaveTheProgramsReferenceAlone) {
  const Handle handle{&resources::memory_handle, 7};
  const auto as_vendor = [&](const std::function<void()>& work) {
    const checks::Call outer(kLibraryCall, nullptr);
    work();
  };
  tell(events::Create{handle, 4096});
  as_vendor([&] { tell(events::Create{handle}); });
  as_vendor([&] { submit(events::Destroy{handle}); });
  EXPECT_EQ(leaked().owed_count, 1U);
  as_vendor([&] { tell(events::Create{handle}); });
  submit(events::Destroy{handle});
  EXPECT_EQ(leaked().owed_count, 0U);
  EXPECT_EQ(kinds(), Texts{});
  submit(events::Destroy{handle});
  EXPECT_EQ(kinds(), Texts{"double-free"});
}

TEST_F(Ownership, WhatIsMadeInAGreenContextBelongsToItsPrimaryOne) {
  tell(events::GreenContext{3, 1});
  FakeDriver::contexts = {3};
  const std::uint64_t block = allocate(100);
  launch(kFill, block);
  driver.write(block, 101);
  FakeDriver::contexts = {1};
  tell(events::ContextEnded{3});
  free(block);
  EXPECT_EQ(kinds(), Texts{"buffer-overrun"});
}

TEST_F(Ownership, APoolKeepsFreedAddressesUntilItIsDestroyed) {
  const Handle pool{&resources::k_CUmemoryPool, 0x900};
  events::Allocate request{{&resources::stream_ordered_memory, 64}, false, kStream, pool.value};
  submit(request, [&] { return driver.allocate(64, request.address); });
  submit(events::Release{request.address, Releaser::device_free, kStream});
  launch(kFill, request.address);
  EXPECT_EQ(kinds(), Texts{"use-after-free"});
  submit(events::Destroy{pool});
  launch(kFill, request.address);
}

TEST_F(Ownership, APointerThatWasNeverSetIsToldFromTheHeaps) {
  const int local = 0;
  const auto heap = std::make_unique<int>();
  const auto is_never_set = [&](std::uint64_t address, Where where) {
    driver.probed = where;
    free(address);
    const std::string fix = wording::put_in_words(host.findings.at(0)).fix;
    EXPECT_EQ(kinds(), Texts{"invalid-free"});
    return fix.starts_with("the pointer was probably never set");
  };
  EXPECT_TRUE(is_never_set(reinterpret_cast<std::uintptr_t>(&local), Where::pageable));
  EXPECT_TRUE(is_never_set(0x41, Where::nowhere));
  EXPECT_FALSE(is_never_set(reinterpret_cast<std::uintptr_t>(heap.get()), Where::pageable));
}

}  // namespace
}  // namespace cuguard::test
