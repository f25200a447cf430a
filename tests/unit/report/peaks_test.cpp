#include "report/peaks.hpp"

#include <gtest/gtest.h>

#include "report/staged_run.hpp"

namespace cuguard::report {
namespace {

class Peaks : public testing::Test, public StagedRun {
 protected:
  [[nodiscard]] Peak first_peak() const {
    return RunMemory(report).held_by(physical_devices(report).at(0).shares).peak;
  }
};

TEST_F(Peaks, OfOneProcessAreExactAndByDeviceNumber) {
  EXPECT_EQ(describe_peaks(report), "");
  add_process(-1, 0, 3);
  add_series({0, 9, 0}, 1, Space::device, 5);
  add_series({0, 7, 0}, 0, Space::device, 5);
  add_series({0, 4, 0}, 0, Space::managed);
  add_series({50}, 0, Space::pinned);
  EXPECT_EQ(describe_peaks(report), "peak 7 B on device 0, 9 B on device 1");
  EXPECT_EQ(first_peak().time, kStart + kBucket);
}

TEST_F(Peaks, OfProcessesAreAddedWhereTheyOverlap) {
  add_process(0, 0, 5);
  add_series({30, 10, 10, 10, 0});
  add_process(1, 2, 5);
  add_series({0, 25, 28, 0});
  EXPECT_EQ(describe_peaks(report), "peak 35 B on device 0 (2 processes together)");
  EXPECT_EQ(first_peak().time, kStart + 3 * kBucket);
  EXPECT_EQ(peak_by_rank(report), (std::map<int, std::uint64_t>{{0, 30}, {1, 28}}));
}

TEST_F(Peaks, LeaveOutWhatAProcessLeakedOnceItHasEnded) {
  add_process(0, 0, 2);
  add_series({30});
  add_process(1, 2, 2);
  add_series({20});
  EXPECT_EQ(describe_peaks(report), "peak 30 B on device 0");
  ++report.processes[0].header.last_time;
  EXPECT_EQ(first_peak().bytes, 50U);
}

TEST_F(Peaks, CountAKilledProcessUntilItsLastFinding) {
  add_process(0, 0, 1);
  add_series({30});
  add_process(1, 5, 2);
  add_series({20});
  Finding& finding = report.findings.emplace_back();
  finding.processes = {0};
  finding.time = kStart + 6 * kBucket;
  EXPECT_EQ(first_peak().bytes, 50U);
}

TEST_F(Peaks, AreNeverBelowThatOfAProcessWhoseSeriesIsMissing) {
  add_process(0, 0, 1);
  add_series({30});
  report.processes[0].series.clear();
  add_process(1, 0, 1);
  add_series({20});
  EXPECT_EQ(first_peak().bytes, 30U);
  EXPECT_EQ(first_peak().time, 0U);
}

TEST_F(Peaks, FollowAGpusIdentityRatherThanItsNumber) {
  add_process(0, 0, 1);
  add_series({1}, 0, Space::device, 77);
  add_process(1, 0, 1);
  add_series({2}, 0, Space::device, 66);
  add_process(2, 0, 1);
  add_series({4}, 3, Space::device, 77);
  EXPECT_EQ(describe_peaks(report),
            "peak 5 B on device 0 of ranks 0, 2 (2 processes together), 2 B on device 0 of rank 1");
}

TEST_F(Peaks, KeepHostsApart) {
  add_process(-1, 0, 1);
  add_series({1});
  add_process(-1, 0, 1).host = "b";
  add_series({2});
  EXPECT_EQ(describe_peaks(report), "peak 1 B on device 0 on a, 2 B on device 0 on b");
  EXPECT_EQ(process_names(report)[1], "process 102 on b");
}

TEST_F(Peaks, OfALargeJobNameOnlyTheHighest) {
  for (int rank = 0; rank < 9; ++rank) {
    add_process(rank, 0, 1);
    add_series({rank == 4 ? 20U : 10U}, 0, Space::device, rank + 1);
  }
  EXPECT_EQ(describe_peaks(report), "peak 20 B on device 0 of rank 4, the highest of 9 devices");
}

TEST_F(Peaks, NameAProcessByItsRankUnlessAnotherOfThatRankUsedCuda) {
  add_process(0, 0, 1);
  for (const int rank : {0, 1, 1}) add_process(rank, 0, 1).header.calls = 1;
  EXPECT_EQ(process_names(report),
            (std::vector<std::string>{"rank 0, process 101", "rank 0", "rank 1, process 103",
                                      "rank 1, process 104"}));
}

}  // namespace
}  // namespace cuguard::report
