#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using Launches = Checked;

TEST_F(Launches, OnlyAPointerParameterIsAnErrorAtOnce) {
  launch(kFill, allocate(8));
  launch(kSum, kHostMemory);
  EXPECT_EQ(kinds(), Texts{});
  launch(kFill, kHostMemory);
  EXPECT_EQ(messages(), Texts{"parameter 1 of kernel fill points to pageable host memory "
                              "(0x500000000000), which the GPU cannot reach"});
}

TEST_F(Launches, AHostPointerIsANoteWhereTheDeviceCanReadIt) {
  driver.features = {driver::Feature::pageable_access};
  launch(kFill, kHostMemory);
  EXPECT_EQ(host.findings.at(0).severity, Severity::note);
  EXPECT_EQ(kinds(), Texts{"host-pointer"});
}

TEST_F(Launches, AnEndPointerIsQuietOnlyBesideItsStart) {
  start(kPassive);
  const std::array block{allocate(512), allocate(512)};
  free(block[1]);
  constexpr std::uint64_t kRange = 0x30;
  driver.kernels[kRange] = {"_Z5rangePfS_", {{0, 8}, {8, 8}}};
  submit(events::Launch{
      {{kStream}}, kRange, {nullptr, {reinterpret_cast<const char*>(block.data()), sizeof block}}});
  EXPECT_EQ(kinds(), Texts{});
  launch(kFill, block[1]);
  EXPECT_EQ(kinds(), Texts{"use-after-free"});
}

TEST_F(Launches, AHandleStandsForAnotherKernelOnceItsCodeIsUnloaded) {
  launch(kSum, kHostMemory);
  tell(events::UnloadingCode{});
  driver.kernels[kSum] = driver.kernels[kFill];
  launch(kSum, kHostMemory);
  EXPECT_EQ(kinds(), Texts{"host-pointer"});
}

}  // namespace
}  // namespace cuguard::test
