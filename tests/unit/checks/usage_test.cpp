#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using Usage = Checked;

TEST_F(Usage, IsSampledOnlyWhenItHasGrownByAnEighth) {
  constexpr std::uint64_t kLarge = 64 << 20;
  allocate(kLarge);
  allocate(kLarge / 16);
  EXPECT_EQ(host.samples, std::vector{kLarge});
  allocate(kLarge / 16);
  EXPECT_EQ(host.samples.size(), 2U);
  allocate(8, resources::stream_ordered_memory);
  EXPECT_EQ(host.pools.size(), 1U);
}

}  // namespace
}  // namespace cuguard::test
