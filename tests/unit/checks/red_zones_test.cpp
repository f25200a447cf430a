#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using RedZones = Checked;

TEST_F(RedZones, ShowAWriteOfOneByteTooMany) {
  const std::array block{allocate(100), allocate(100)};
  launch(kFill, block[0]);
  driver.write(block[0], 100);
  driver.write(block[1], 101);
  for (const std::uint64_t each : block) free(each);
  EXPECT_EQ(messages(),
            Texts{"a kernel wrote up to 1 B past the end of device memory (100 B from cuCall)"});
}

TEST_F(RedZones, BlameALongOverrunOnItsFirstBlock) {
  const std::array block{allocate(100), allocate(100)};
  launch(kFill, block[0]);
  driver.write(block[0], block[1] - block[0] + 110);
  free(block[1]);
  free(block[0]);
  EXPECT_EQ(host.findings.at(0).facts.number(Fact::block_address), block[0]);
  EXPECT_EQ(kinds(), Texts{"buffer-overrun"});
}

TEST_F(RedZones, AreReadOnceAtTheEndOfTheContextOrTheProcess) {
  for (const bool is_exit : {false, true}) {
    const std::uint64_t block = allocate(100);
    launch(kFill, block);
    driver.write(block, 101);
    if (!is_exit) end_context(1);
    tell(events::Exit{}, kHostCall);
    tell(events::Exit{}, kHostCall);
    EXPECT_EQ(kinds(), Texts{"buffer-overrun"});
  }
  EXPECT_TRUE(host.is_watching_exit);
}

TEST_F(RedZones, AreWrittenOnlyByALaunchInTheirContextOutsideCaptures) {
  const std::uint64_t block = allocate(100);
  driver.stream_contexts[kStream + 1] = 2;
  launch(kFill, 0, kStream + 1);
  submit(events::BeginCapture{kStream});
  launch(kFill, 0);
  EXPECT_TRUE(driver.blocks.at(block).bytes.empty());
  submit(events::EndCapture{kStream});
  launch(kFill, 0);
  EXPECT_FALSE(driver.blocks.at(block).bytes.empty());
}

TEST_F(RedZones, NeverMakeAnAllocationFail) {
  driver.capacity = 100;
  EXPECT_NE(allocate(100), 0U);
}

}  // namespace
}  // namespace cuguard::test
