#include <gtest/gtest.h>

#include "fake_memory.hpp"
#include "text/error.hpp"

namespace cuguard::test {
namespace {

TEST(Ledger, KnowsWhatEachSiteHeldAtThePeak) {
  FakeMemory memory;
  const std::array stacks{memory.writer.add_stack({}, {}, 1), memory.writer.add_stack({}, {}, 2)};
  memory.add(kDevice, 100, resources::device_memory, stacks[0]);
  memory.add(kDevice + 512, 50, resources::device_memory, stacks[1]);
  memory.free(kDevice);
  memory.add(kDevice, 20, resources::device_memory, stacks[1]);
  const ledger::Ledger ledger = memory.read();
  EXPECT_EQ(ledger.header.peak_bytes, 150U);
  EXPECT_EQ(ledger.bytes_at_peak(ledger.sites.at(2)), 100U);
  EXPECT_EQ(ledger.bytes_at_peak(ledger.sites.at(3)), 50U);
}

TEST(Ledger, DoesNotGrowWithTheLengthOfARun) {
  FakeMemory memory;
  memory.free(memory.add(kDevice, 8).address);
  const std::size_t size = memory.writer.contents().size();
  for (int i = 0; i < 100'000; ++i) memory.free(memory.add(kDevice, 8).address);
  EXPECT_EQ(memory.writer.contents().size(), size);
}

TEST(Ledger, KeepsAShortPeakWhenItThinsTheTimeline) {
  FakeMemory memory;
  const SiteId site = memory.writer.add_site({&resources::device_memory, "cudaMalloc"});
  memory.writer.acquired(site, 900, 0, true);
  memory.writer.released(site, 900, 0);
  memory.writer.acquired(site, 5, std::uint64_t{1} << 50, true);
  const ledger::Series series = memory.read().series.at(0);
  EXPECT_EQ(series.highest[0], 900U);
  EXPECT_EQ(series.highest[1], 0U);
  EXPECT_EQ(series.highest.at(series.last_bucket), 5U);
}

TEST(Ledger, CountsTheErrorsThatFindNoRoom) {
  FakeMemory memory(1 << 17);
  for (int i = 0; i < 5000; ++i) {
    memory.writer.start_new_findings();
    memory.writer.add_finding(Finding(Kind::double_free));
  }
  const ledger::Ledger ledger = memory.read();
  EXPECT_GT(ledger.header.dropped_errors, 0U);
  EXPECT_EQ(ledger.findings.size() + ledger.header.dropped_errors, 5000U);
}

TEST(Ledger, KeepsTheFactsOfAFinding) {
  FakeMemory memory;
  const StackId stack = memory.writer.add_stack({}, {}, 1);
  Finding finding(Kind::out_of_bounds);
  finding.with(Fact::address, UINT64_MAX)
      .with(Fact::offset, 0)
      .with(Fact::kernel, "fill<{}>")
      .with(Role::freed, stack);
  finding.holdings = {{0, 2, 64}};
  memory.writer.add_finding(finding);
  const ledger::FindingRecord read = memory.read().findings.at(0);
  EXPECT_EQ(read.facts.all(), finding.facts.all());
  EXPECT_EQ(read.stacks, finding.stacks);
  EXPECT_EQ(read.holdings.at(0).bytes, 64U);
}

TEST(Ledger, IsRefusedAtEveryShorterLength) {
  FakeMemory memory;
  memory.add(kDevice, 8);
  const std::string whole = memory.writer.contents();
  for (std::size_t size = 0; size < whole.size(); size += 7) {
    EXPECT_THROW(ledger::parse(whole.substr(0, size), ""), Error);
  }
}

}  // namespace
}  // namespace cuguard::test
