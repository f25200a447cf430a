#include "checks/program.hpp"

namespace cuguard::test {
namespace {

class Copies : public Checked {
 protected:
  Status copy(const Transfer& transfer, Status answer = status::success) {
    const checks::Call outer(kRuntimeCall, nullptr);
    return submit(events::Copy{{kStream}, {&transfer, 1}}, answer);
  }

  Texts upload(std::uint64_t to, std::uint64_t bytes) {
    copy({{Declared::device, to}, {Declared::host, kHostMemory}, bytes});
    return kinds();
  }
};

TEST_F(Copies, MayEndExactlyAtTheBlocksEnd) {
  const std::uint64_t block = allocate(100);
  EXPECT_EQ(upload(block + 40, 60), Texts{});
  EXPECT_EQ(upload(block + 40, 61), Texts{"out-of-bounds"});
  EXPECT_EQ(upload(block + 200, 1), Texts{"out-of-bounds"});
  EXPECT_EQ(upload(block + 40, UINT64_MAX - 10), Texts{"out-of-bounds"});
}

TEST_F(Copies, IntoARedZoneFailAsTheyWouldWithoutIt) {
  EXPECT_EQ(copy({{Declared::device, allocate(100) + 40}, {}, 61, 1, 1, true}),
            status::invalid_value);
  EXPECT_EQ(messages(), Texts{"cudaCall writes 61 B at offset 40, which is 1 B past the end of "
                              "device memory (100 B from cuCall)"});
}

TEST_F(Copies, ToAFreedAddressWithANewOwnerAreQuiet) {
  start(kPassive);
  const std::uint64_t block = allocate(100);
  free(block);
  EXPECT_EQ(upload(block, 8), Texts{"use-after-free"});
  driver.blocks[block].size = 100;
  EXPECT_EQ(upload(block, 8), Texts{});
}

TEST_F(Copies, MustFitALiveBlockOfTheHostsHeap) {
  const std::uint64_t block = allocate(200);
  host.heap_block = {kHostMemory, 100};
  EXPECT_EQ(upload(block, 100), Texts{});
  EXPECT_EQ(upload(block, 101), Texts{"out-of-bounds"});
  host.heap_block.is_freed = true;
  EXPECT_EQ(upload(block, 1), Texts{"use-after-free"});
}

TEST_F(Copies, OfNothingMayHaveNullPointers) {
  EXPECT_EQ(upload(0, 0), Texts{});
  EXPECT_EQ(upload(0, 1), Texts{"null-argument"});
}

TEST_F(Copies, InTheWrongDirectionAreToldTheRightOne) {
  copy({{Declared::device, kHostMemory}, {Declared::host, allocate(8)}, 8});
  EXPECT_EQ(host.findings.at(0).facts.text(Fact::direction), "cudaMemcpyDeviceToHost");
  EXPECT_EQ(kinds(), Texts{"copy-direction"});
}

TEST_F(Copies, AcrossMappingsAreWrongOnlyIfTheyFail) {
  tell(events::Adopt{&resources::mapping, kDeviceMemory, 64});
  EXPECT_EQ(upload(kDeviceMemory, 128), Texts{});
  copy({{Declared::device, kDeviceMemory}, {Declared::host, kHostMemory}, 128},
       status::invalid_value);
  EXPECT_EQ(kinds(), Texts{"out-of-bounds"});
}

TEST_F(Copies, WithInterleavedRowsDoNotOverlap) {
  const std::uint64_t block = allocate(1000);
  const auto overlaps_if_shifted_by = [&](std::uint64_t bytes) {
    copy({{Declared::device, block + bytes, 0, 100}, {Declared::device, block, 0, 100}, 40, 3});
    return kinds() == Texts{"copy-overlap"};
  };
  for (const std::uint64_t shift : {40, 60, 300}) {
    EXPECT_FALSE(overlaps_if_shifted_by(shift)) << shift;
  }
  for (const std::uint64_t shift : {39, 61, 200}) {
    EXPECT_TRUE(overlaps_if_shifted_by(shift)) << shift;
  }
}

TEST_F(Copies, OfAVariableMustFitIt) {
  const auto size = [] { return 16; };
  tell(events::RejectedVariableCopy{8, 8, size}, kRuntimeCall);
  tell(events::RejectedVariableCopy{8, 9, size}, kRuntimeCall);
  EXPECT_EQ(messages(),
            Texts{"cudaCall copies 9 B at offset 8, but the device variable has only 16 B"});
}

}  // namespace
}  // namespace cuguard::test
