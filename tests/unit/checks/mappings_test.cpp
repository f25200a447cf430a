#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using Mappings = Checked;

TEST_F(Mappings, OneUnmapReleasesAllInItsRangeOnce) {
  for (const std::uint64_t offset : {0, 64, 128}) {
    tell(events::Adopt{&resources::mapping, kDeviceMemory + offset, 64});
  }
  submit(events::Unmap{kDeviceMemory, 128});
  submit(events::Unmap{kDeviceMemory + 4096, 64});
  EXPECT_EQ(leaked().owed_bytes, 64U);
  EXPECT_EQ(kinds(), Texts{});
  submit(events::Unmap{kDeviceMemory, 64});
  EXPECT_EQ(kinds(), Texts{"double-free"});
}

TEST_F(Mappings, AFailedUnmapReleasesNothing) {
  tell(events::Adopt{&resources::mapping, kDeviceMemory, 64});
  submit(events::Unmap{kDeviceMemory, 32}, status::invalid_value);
  EXPECT_EQ(kinds(), Texts{"api-error"});
  EXPECT_EQ(leaked().owed_bytes, 64U);
}

}  // namespace
}  // namespace cuguard::test
