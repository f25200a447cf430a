#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using Views = Checked;

TEST_F(Views, NeedLiveMemory) {
  const std::uint64_t block = allocate(8);
  tell(events::View{block});
  EXPECT_EQ(kinds(), Texts{});
  free(block);
  tell(events::View{block});
  EXPECT_EQ(kinds(), Texts{"use-after-free"});
}

}  // namespace
}  // namespace cuguard::test
