#include "report/site_findings.hpp"

#include <gtest/gtest.h>

namespace cuguard::report {
namespace {

// A site that has risen 20 times, evenly from the run's 1,000th call on.
class Rising : public testing::Test {
 protected:
  Rising() {
    site.part = PoolPart::tensor;
    site.rises = site.peak_count = site.total_count = 20;
    site.peak_bytes = 40 << 20;
    site.first_rise = 1000;
    site.last_rise = 11000;
    site.longest_pause = 600;
    ledger.header.calls = 18000;
  }

  bool grows(const Owner& owner = {"PyTorch", true}) {
    ledger.sites = {{}, site};
    return !SiteFindings(ledger, policy).of(1, owner).empty();
  }

  ledger::Ledger ledger;
  ledger::Site site{};
  Policy policy;
};

TEST_F(Rising, TensorsAreGrowthUnlessTheyAreSmall) {
  EXPECT_TRUE(grows());
  site.peak_bytes = 15 << 20;
  EXPECT_FALSE(grows());
}

TEST_F(Rising, TensorsThatEachStepMakesAgainMustRiseThroughMostOfTheRun) {
  site.total_count = 80;
  EXPECT_FALSE(grows());
  site.last_rise = 17000;
  EXPECT_TRUE(grows());
}

TEST_F(Rising, SegmentsLeaveItToTheirTensors) {
  site.part = PoolPart::segment;
  EXPECT_FALSE(grows());
}

TEST_F(Rising, AFrameworksObjectsAreItsSetUpInAShortRun) {
  site.part = PoolPart::none;
  site.peak_bytes = site.first_rise = site.longest_pause = 0;
  site.last_rise = ledger.header.calls = 200;
  EXPECT_FALSE(grows());
  EXPECT_TRUE(grows({"app", false}));
}

}  // namespace
}  // namespace cuguard::report
