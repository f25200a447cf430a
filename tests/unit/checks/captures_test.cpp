#include "checks/program.hpp"

namespace cuguard::test {
namespace {

class Captures : public Checked {
 protected:
  bool holds_what_is_freed() {
    const std::uint64_t block = allocate(8);
    free(block);
    return driver.blocks.contains(block);
  }
};

TEST_F(Captures, KeepCuguardFromSyncingUntilTheyEnd) {
  submit(events::BeginCapture{kStream, 77});
  EXPECT_FALSE(holds_what_is_freed());
  EXPECT_EQ(driver.syncs, 0);
  events::EndCapture end{kStream};
  submit(end);
  EXPECT_EQ(end.target, 77U);
  EXPECT_TRUE(holds_what_is_freed());
}

TEST_F(Captures, EndWithTheirOwnStreamOnly) {
  submit(events::BeginCapture{kStream});
  submit(events::Destroy{{&resources::k_CUstream, kStream + 1}});
  EXPECT_FALSE(holds_what_is_freed());
  submit(events::Destroy{{&resources::k_CUstream, kStream}});
  EXPECT_TRUE(holds_what_is_freed());
}

TEST_F(Captures, EndWithTheirOwnContextOnly) {
  submit(events::BeginCapture{kStream});
  end_context(2);
  EXPECT_FALSE(holds_what_is_freed());
  end_context(1);
  EXPECT_TRUE(holds_what_is_freed());
}

TEST_F(Captures, EndWithTheThreadWhoseStreamItIs) {
  submit(events::BeginCapture{kPerThreadStream});
  std::thread([&] { submit(events::BeginCapture{kPerThreadStream}); }).join();
  EXPECT_FALSE(holds_what_is_freed());
  submit(events::EndCapture{kPerThreadStream});
  // The kernel forgets a thread a moment after it is joined.
  bool has_ended = false;
  for (int tries = 0; tries < 100'000 && !has_ended; ++tries) has_ended = holds_what_is_freed();
  EXPECT_TRUE(has_ended);
}

TEST_F(Captures, CountOnlyWhileTheDriverHasThem) {
  submit(events::BeginCapture{kStream}, status::invalid_value);
  EXPECT_TRUE(holds_what_is_freed());
  submit(events::BeginCapture{kStream});
  driver.capturing = {kStream};
  submit(events::EndCapture{kStream}, status::invalid_value);
  EXPECT_FALSE(holds_what_is_freed());
  driver.capturing = {};
  submit(events::EndCapture{kStream}, status::invalid_value);
  EXPECT_TRUE(holds_what_is_freed());
  EXPECT_EQ(kinds(), Texts(3, "api-error"));
}

}  // namespace
}  // namespace cuguard::test
