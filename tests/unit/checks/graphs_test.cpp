#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using Graphs = Checked;

constexpr events::LaunchGraph kLaunchGraph{{{kStream}}, 9};

TEST_F(Graphs, MustNotOutliveTheirMemory) {
  const std::uint64_t block = allocate(8);
  driver.nodes = {
      {.handle = 1,
       .transfer = Transfer{{Declared::device, block}, {Declared::host, kHostMemory}, 8}}};
  tell(events::Instantiate{kLaunchGraph.executable, 5});
  submit(kLaunchGraph);
  free(block);
  EXPECT_EQ(kinds(), Texts{});
  submit(kLaunchGraph);
  EXPECT_EQ(messages(), Texts{"in the graph that is launched, a copy or memset uses device memory "
                              "(8 B from cuCall) that cuCall had already released"});
}

TEST_F(Graphs, AreJudgedByTheirLatestParameters) {
  std::array block{allocate(8), allocate(8)};
  const std::array<void*, 2> pointers{&block[0], &block[1]};
  driver.nodes = {{1, kFill, {&pointers[0], {}}}};
  tell(events::Instantiate{kLaunchGraph.executable, 5});
  tell(events::ChangeNode{kLaunchGraph.executable, 1, {{0, kFill, {&pointers[1], {}}}}});
  free(block[0]);
  submit(kLaunchGraph);
  EXPECT_EQ(kinds(), Texts{});
  free(block[1]);
  submit(kLaunchGraph);
  EXPECT_EQ(kinds(), Texts{"use-after-free"});
}

}  // namespace
}  // namespace cuguard::test
