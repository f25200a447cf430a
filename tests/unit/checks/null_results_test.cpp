#include "checks/program.hpp"

namespace cuguard::test {
namespace {

class NullResults : public Checked {
 protected:
  void allocate_at(std::uint64_t place, std::uint64_t size) {
    result_place = place;
    allocate(size);
    kinds();
  }

  Texts clear_null(std::uint64_t size) {
    const Transfer set{{Declared::device, 0}, {}, size, 1, 1, true};
    submit(events::Copy{{kStream}, {&set, 1}}, status::invalid_value);
    return messages();
  }
};

TEST_F(NullResults, AreTracedToTheAllocationThatFailed) {
  allocate_at(kHostMemory, driver.capacity + 1);
  EXPECT_EQ(clear_null(8), Texts{"cuCall was given a null destination, probably because cuCall had "
                                 "failed with E2"});
}

TEST_F(NullResults, AreNotBlamedOnAFailureThatARetryMadeGood) {
  allocate_at(kHostMemory, driver.capacity + 1);
  allocate_at(kHostMemory, 8);
  EXPECT_EQ(clear_null(8), Texts{"cuCall was given a null destination"});
}

TEST_F(NullResults, OfADeadContextAreNoFindings) {
  driver.faulted = {1};
  submit(events::Plain{}, status::illegal_address);
  EXPECT_EQ(kinds(), Texts{"gpu-fault"});
  EXPECT_EQ(clear_null(8).size(), 1U) << "nothing has been refused yet";
  result_place = kHostMemory;
  submit(events::Plain{}, status::illegal_address);
  EXPECT_EQ(clear_null(8), Texts{});
}

}  // namespace
}  // namespace cuguard::test
