#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using Objects = Checked;

constexpr Handle kEvent{&resources::k_CUevent, 0x900};

TEST_F(Objects, AreOwedUntilDestroyedAndRefusedAfterwards) {
  tell(events::Create{kEvent});
  EXPECT_TRUE(tell(events::Need{kEvent}));
  EXPECT_EQ(leaked().owed_count, 1U);
  submit(events::Destroy{kEvent});
  EXPECT_EQ(leaked().owed_count, 0U);
  EXPECT_FALSE(tell(events::Need{kEvent}));
  EXPECT_EQ(submit(events::Destroy{kEvent}), apis::driver.refusal);
  EXPECT_EQ(submit(events::RuntimeDestroy{kEvent}, status::success, kRuntimeCall),
            apis::runtime.refusal);
  EXPECT_EQ(messages().at(0),
            "cuCall was given an event (from cuCall) that cuCall had already released");
}

TEST_F(Objects, ThatAnotherThreadHasDestroyedAreRefused) {
  tell(events::Create{kEvent});
  std::thread([&] { submit(events::Destroy{kEvent}); }).join();
  // That it is no destroyed stream says nothing about the event.
  EXPECT_TRUE(tell(events::Need{{&resources::k_CUstream, kEvent.value}}));
  EXPECT_FALSE(tell(events::Need{kEvent}));
  EXPECT_EQ(kinds(), Texts{"use-after-free"});
}

TEST_F(Objects, ThatAreLentAreAliveAgain) {
  tell(events::Create{kEvent});
  submit(events::Destroy{kEvent});
  tell(events::Borrow{kEvent});
  EXPECT_TRUE(tell(events::Need{kEvent}));
}

TEST_F(Objects, ThatAreSurrenderedAreNotOwed) {
  tell(events::Create{kEvent});
  tell(events::Surrender{kEvent});
  EXPECT_TRUE(tell(events::Need{kEvent}));
  EXPECT_EQ(leaked().owed_count, 0U);
}

TEST_F(Objects, HaveADestroyFunctionOfTheirOwn) {
  tell(events::Create{kEvent});
  submit(events::Destroy{{&resources::k_CUstream, kEvent.value}});
  EXPECT_EQ(kinds(), Texts{"mismatched-free"});
}

TEST_F(Objects, ThatAreNumberedAreOnesOfTheirContext) {
  const Handle texture{&resources::texture, 1};
  tell(events::Create{texture});
  submit(events::Destroy{texture});
  FakeDriver::contexts = {2};
  EXPECT_TRUE(tell(events::Need{texture}));
}

TEST_F(Objects, ThatAreDestroyedAfterTheShutdownAreLate) {
  tell(events::Create{kEvent});
  submit(events::RuntimeDestroy{kEvent}, status::shut_down, kRuntimeCall);
  EXPECT_EQ(kinds(), Texts{"late-free"});
}

TEST_F(Objects, ThatArePlainDataAreDestroyedLater) {
  static std::vector<std::uint64_t> destroyed;
  destroyed.clear();
  const std::atomic<bool> is_loaded = true;
  const events::Disposal disposal{
      [](std::uint64_t value) { return static_cast<Status>(destroyed.emplace_back(value)); },
      &is_loaded};
  for (std::uint64_t value = 100; value <= 132; ++value) {
    const Handle descriptor{&resources::k_cudnnTensorDescriptor_t, value};
    tell(events::Create{descriptor}, kLibraryCall);
    EXPECT_EQ(submit(events::Destroy{descriptor, disposal}, status::invalid_value, kLibraryCall),
              status::success);
  }
  EXPECT_EQ(destroyed, std::vector<std::uint64_t>{100});
}

}  // namespace
}  // namespace cuguard::test
