#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using ContextEnds = Checked;

TEST_F(ContextEnds, TakeTheirOwnBlocksAndObjectsOnly) {
  const Handle stream{&resources::k_CUstream, kStream};
  tell(events::Create{stream});
  const std::uint64_t block = allocate(8);
  end_context(2);
  EXPECT_TRUE(tell(events::Need{stream}));
  end_context(1);
  EXPECT_FALSE(tell(events::Need{stream}));
  driver.blocks.clear();
  free(block);
  EXPECT_EQ(wording::put_in_words(host.findings.at(1)).fix, "release it before cuCall, not after");
  EXPECT_EQ(kinds(), (Texts{"use-after-free", "double-free"}));
}

}  // namespace
}  // namespace cuguard::test
