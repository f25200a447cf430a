#include <gtest/gtest.h>

#include "fake_memory.hpp"

namespace cuguard::test {
namespace {

TEST(Claims, LoseEachBlockThatIsReleasedLaterAndNoOther) {
  FakeMemory memory;
  Finding leak(Kind::leak);
  leak.count = 2;
  leak.bytes = 30;
  const FindingId id = memory.writer.add_finding(leak);
  for (const std::uint64_t size : {10, 20}) {
    memory.add(kDevice + 4096 * size, size);
    memory.tracker.sites.claim(*memory.tracker.find(kDevice + 4096 * size), id);
  }
  memory.tracker.sites.rename(*memory.tracker.find(kDevice + 4096 * 10), "cache");
  EXPECT_EQ(memory.read().findings.at(0).bytes, 30U);
  for (int attempt = 0; attempt < 2; ++attempt) memory.free(kDevice + 4096 * 10);
  const ledger::Ledger ledger = memory.read();
  EXPECT_EQ(ledger.findings.at(0).count, 1U);
  EXPECT_EQ(ledger.findings.at(0).bytes, 20U);
  for (const ledger::Site& site : ledger.sites) EXPECT_EQ(site.owed_count, 0U);
}

}  // namespace
}  // namespace cuguard::test
