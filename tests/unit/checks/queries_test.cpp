#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using Queries = Checked;

TEST_F(Queries, SeeNeitherRedZonesNorTheQuarantine) {
  const std::uint64_t block = allocate(100);
  const auto ask = [&](std::uint64_t address) {
    events::Query query{address};
    submit(query);
    return query;
  };
  EXPECT_EQ(ask(block + 99).asked, block + 99);
  EXPECT_EQ(ask(block + 99).size, 100U);
  EXPECT_NE(ask(block + 100).asked, block + 100);
  free(block);
  EXPECT_NE(ask(block).asked, block);
  EXPECT_EQ(ask(kHostMemory).asked, kHostMemory);
}

TEST_F(Queries, CountAPageAsFreeOnceOnlyTheQuarantineHasIt) {
  const std::array block{allocate(8), allocate(8)};
  std::size_t available = 0;
  for (const std::uint64_t each : block) {
    EXPECT_EQ(available, 0U);
    free(each);
    tell(events::FreeMemory{available});
  }
  EXPECT_EQ(available, track::kDevicePage);
}

TEST_F(Queries, AnExportedBlockIsFreedAtOnce) {
  const std::uint64_t block = allocate(8);
  submit(events::Export{{block}});
  free(block);
  EXPECT_TRUE(driver.blocks.empty());
}

}  // namespace
}  // namespace cuguard::test
