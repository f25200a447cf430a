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

TEST_F(Views, MayStartAtTheEndOfTheProgramsBlock) {
  start(kPassive);
  const std::uint64_t end = allocate(512) + 512;
  ASSERT_EQ(allocate(8), end);
  free(end);
  tell(events::View{end});
}

TEST_F(Views, DoNotStartAtTheEndOfALibrarysBlock) {
  std::uint64_t end = 0;
  {
    const checks::Call outer(kLibraryCall, nullptr);
    end = allocate(512) + 512;
  }
  ASSERT_EQ(allocate(8), end);
  free(end);
  tell(events::View{end});
  EXPECT_EQ(kinds(), Texts{"use-after-free"});
}

}  // namespace
}  // namespace cuguard::test
