#include "checks/program.hpp"

namespace cuguard::test {
namespace {

class OldDriver : public Checked {
 protected:
  void start_lacking(const std::set<DriverNeed>& needs, const checks::Settings& settings) {
    start(settings);
    driver.unmet = needs;
    tell(events::DriverStarted{});
  }
};

TEST_F(OldDriver, ACheckIsNamedOnceTheProgramNeedsIt) {
  start_lacking({DriverNeed::kernel_races, DriverNeed::graph_races}, kWithStreams);
  const std::uint64_t block = allocate(8);
  EXPECT_EQ(host.unmet, 0U);
  launch(kFill, block);
  EXPECT_EQ(host.unmet, bit_of(DriverNeed::kernel_races));
  tell(events::Instantiate{1, 2});
  EXPECT_EQ(host.unmet, bit_of(DriverNeed::kernel_races) | bit_of(DriverNeed::graph_races));
}

TEST_F(OldDriver, OneThatWasNotAskedForIsNotNamed) {
  start_lacking({DriverNeed::kernel_accesses, DriverNeed::kernel_races, DriverNeed::fault_dumps},
                kDefaults);
  launch(kFill, allocate(8));
  EXPECT_EQ(host.unmet, 0U);
}

TEST_F(OldDriver, AFailureIsStillReportedWithoutItsReason) {
  start_lacking({DriverNeed::failure_reasons}, kDefaults);
  submit(events::Wait{}, status::invalid_value);
  EXPECT_EQ(kinds(), Texts{"api-error"});
  EXPECT_EQ(host.unmet, bit_of(DriverNeed::failure_reasons));
}

}  // namespace
}  // namespace cuguard::test
