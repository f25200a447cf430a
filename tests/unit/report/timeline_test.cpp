#include "report/timeline.hpp"

#include <gtest/gtest.h>

#include "report/staged_run.hpp"

namespace cuguard::report {
namespace {

class PageTimeline : public testing::Test, public StagedRun {
 protected:
  using Levels = decltype(Line::levels);

  PageTimeline() {
    add_process(0, 0, 8);
    add_series({30, 10, 0});
    add_series({5}, 0, Space::pinned);
    add_process(1, 1, 3);
    add_series({15, 0, 0});
    add_series({0, 0, 25}, 1, Space::managed);
  }
};

TEST_F(PageTimeline, AddsProcessesAtEachMoment) {
  const Timeline timeline = Timelines(report, 8).of(std::nullopt);
  EXPECT_EQ(timeline.total.levels, (Levels{{0, 30}, {1, 25}, {2, 0}, {3, 25}, {4, 0}}));
  ASSERT_EQ(timeline.devices.size(), 2U);
  EXPECT_EQ(timeline.devices[1].kinds.at(0).name, "managed memory");
  EXPECT_EQ(timeline.on_host.at(0).levels, (Levels{{0, 5}}));
}

TEST_F(PageTimeline, DoesNotAddPeaksThatOnlyShareAStep) {
  const Line total = Timelines(report, 2).of(std::nullopt).total;
  EXPECT_EQ(total.levels, (Levels{{0, 30}, {1, 0}}));
  EXPECT_EQ(total.peak.bytes, 30U);
}

TEST_F(PageTimeline, OfOneProcessIsOnTheRunsClock) {
  const Timeline timeline = Timelines(report, 8).of(1);
  EXPECT_EQ(timeline.total.levels, (Levels{{0, 0}, {1, 15}, {2, 0}, {3, 25}, {4, 0}}));
  EXPECT_EQ(timeline.total.peak.time, kStart + 3 * kBucket);
  EXPECT_TRUE(timeline.on_host.empty());
}

TEST_F(PageTimeline, NeverRisesAboveTheExactPeakOfAProcess) {
  add_series({20, 0}, 2);
  EXPECT_EQ(Timelines(report, 8).of(1).total.levels.at(1),
            (std::pair<std::size_t, std::uint64_t>{1, 25}));
}

}  // namespace
}  // namespace cuguard::report
