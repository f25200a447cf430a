#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using Frees = Checked;

TEST_F(Frees, EachWrongOneHasItsKind) {
  const std::uint64_t block = allocate(4096);
  EXPECT_EQ(free(block + 8), status::invalid_value);
  submit(events::Release{block, Releaser::host_free}, status::invalid_value);
  EXPECT_EQ(free(block), status::success);
  EXPECT_EQ(free(block), status::invalid_value);
  free(kHostMemory);
  EXPECT_EQ(host.findings.at(0).facts.number(Fact::offset), 8U);
  EXPECT_EQ(
      messages(),
      (Texts{
          "cuCall was given a pointer 8 B inside device memory (4.0 KiB from cuCall)",
          "cuCall was given device memory (4.0 KiB from cuCall)",
          "cuCall was given device memory (4.0 KiB from cuCall) that cuCall had already released",
          "cuCall was given 0x500000000000, which CUDA did not allocate"}));
}

TEST_F(Frees, AnAddressThatTheDriverTakesHadAnOwnerThatWeNeverSaw) {
  start(kPassive);
  const std::uint64_t block = allocate(8);
  free(block);
  driver.blocks[block].size = 8;
  EXPECT_EQ(free(block), status::success);
}

TEST_F(Frees, ASecondOneIsFoundWhileTheFirstWaitsForTheDevice) {
  const std::uint64_t block = allocate(8);
  driver.while_syncing = [&] { EXPECT_EQ(free(block), status::invalid_value); };
  EXPECT_EQ(free(block), status::success);
  EXPECT_EQ(kinds(), Texts{"double-free"});
  EXPECT_NE(allocate(8), block);
}

TEST_F(Frees, ASecondOneThatOvertakesTheFirstIsOneFinding) {
  start(kPassive);
  const std::uint64_t block = allocate(8);
  submit(events::Release{block, Releaser::device_free}, [&] {
    std::thread([&] { EXPECT_EQ(free(block), status::success); }).join();
    return driver.free(block);
  });
  EXPECT_EQ(kinds(), Texts{"double-free"});
  EXPECT_EQ(leaked().owed_count, 0U);
}

TEST_F(Frees, OneThatCudaRefusesLeavesTheBlockOwed) {
  start(kPassive);
  submit(events::Release{allocate(8), Releaser::device_free}, status::invalid_context);
  EXPECT_EQ(kinds(), Texts{"api-error"});
  EXPECT_EQ(leaked().owed_bytes, 8U);
}

TEST_F(Frees, OneAfterTheShutdownIsLateAndNoLeak) {
  submit(events::RuntimeRelease{allocate(8), Releaser::device_free}, status::shut_down,
         kRuntimeCall);
  EXPECT_EQ(kinds(), Texts{"late-free"});
  EXPECT_EQ(leaked().owed_count, 0U);
}

}  // namespace
}  // namespace cuguard::test
