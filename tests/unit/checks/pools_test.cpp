#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using Pools = Checked;

TEST_F(Pools, APieceIsTrackedLikeABlock) {
  const std::uint64_t arena = allocate(4096);
  tell(events::PoolAllocate{arena, 64}, kHostCall);
  tell(events::PoolRelease{arena}, kHostCall);
  EXPECT_EQ(kinds(), Texts{});
  launch(kFill, arena);
  tell(events::PoolRelease{arena}, kHostCall);
  tell(events::PoolRelease{arena + 64}, kHostCall);
  EXPECT_EQ(kinds(), (Texts{"use-after-free", "double-free", "invalid-free"}));
}

}  // namespace
}  // namespace cuguard::test
