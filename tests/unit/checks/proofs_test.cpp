#include "checks/twins/proofs.hpp"

#include "checks/in_kernels.hpp"
#include "text/strings.hpp"

namespace cuguard::test {
namespace {

class Proved : public InKernels {
 protected:
  Proved() { load(text); }

  void load(const std::string& code_text) {
    tell(events::UnloadingCode{kModule});
    tell(events::LoadedCode{kModule, code_text.c_str()});
  }

  const std::string text = replace_all(kPutText, "%gridid", "0");
};

TEST_F(Proved, ASafeLaunchRunsTheOriginalAndCountsAsCheckedThoughTheGpuIsBusy) {
  driver.running = {kStream};
  EXPECT_FALSE(put(allocate(400), {99}));
  EXPECT_EQ(code.loads, 0);
  EXPECT_EQ(host.kernels.at(kPutSymbol), std::set{Omission::none});
}

TEST_F(Proved, AProofServesNoLaunchWithAnotherIndexOrASmallerBlock) {
  EXPECT_FALSE(put(allocate(400), {99}));
  EXPECT_TRUE(put(allocate(396), {99}));
  EXPECT_EQ(kinds_after_sync(), Texts{"buffer-overrun"});
  EXPECT_TRUE(put(allocate(400), {100}));
  EXPECT_TRUE(put(allocate(402) + 2, {99}));
  EXPECT_FALSE(put(allocate(400), {99}));
  EXPECT_EQ(code.loads, 1);
}

TEST_F(Proved, WithProofsOffASafeLaunchGetsTheTwin) {
  checks::Settings settings = kDefaults;
  settings.kernels = KernelChecks::on;
  settings.proves_launches = false;
  start(settings);
  load(text);
  EXPECT_TRUE(put(allocate(400), {99}));
  EXPECT_EQ(kinds_after_sync(), Texts{});
}

TEST_F(Proved, NothingIsProvedOfABlockThatWasFreed) {
  const std::uint64_t block = allocate(400);
  EXPECT_FALSE(put(block, {0}));
  free(block);
  EXPECT_TRUE(put(block, {0}));
  EXPECT_EQ(kinds_after_sync(), Texts{"use-after-free"});
}

TEST_F(Proved, ATwinLacksWhatWasProvedUntilALaunchNeedsIt) {
  load(replace_all(
      text, "ret;",
      "ld.u64 %r5, [%r0]; shl.b64 %r2, %r5, 1; add.s64 %r3, %r0, %r2; st.b16 [%r3], 1;"));
  const std::uint64_t block = allocate(400);
  EXPECT_TRUE(put(block, {1}));
  const std::size_t lean = code.words.size();
  EXPECT_TRUE(put(block, {2}));
  EXPECT_EQ(code.loads, 1);
  EXPECT_TRUE(put(block, {100}));
  EXPECT_EQ(code.loads, 2);
  EXPECT_GT(code.words.size(), lean);
}

TEST_F(Proved, ArgumentsThatNeverRepeatGetTheTwinOnceProofsHaveCostAsMuch) {
  const std::uint64_t block = allocate(4 * checks::Proofs::kFirstAllowance);
  std::int64_t index = 0;
  while (index < checks::Proofs::kFirstAllowance && !put(block, {index})) ++index;
  EXPECT_GT(index, 1000);
  EXPECT_LT(index, checks::Proofs::kFirstAllowance);
  EXPECT_FALSE(put(block, {index - 1}));
}

TEST_F(Proved, AKernelWithNothingToCheckIsForgottenWithItsModule) {
  const std::string empty = replace_all(text, "st.b32 [%r3], 1;", "");
  load(empty);
  for (int launches = 0; launches < 3; ++launches) EXPECT_FALSE(put(kHostMemory, {100}));
  EXPECT_EQ(kinds_after_sync(), Texts{});
  load(text);
  EXPECT_TRUE(put(allocate(400), {100}));
}

TEST_F(Proved, ANodeKeepsItsKernelUnlessTheDeviceMayChangeIt) {
  std::array<std::uint64_t, 2> values{allocate(400), 99};
  const std::array<void*, 2> pointers{values.data(), &values[1]};
  code.nodes = {{.handle = 1, .kernel = kPut, .arguments = {pointers.data(), {}}}};
  tell(events::Instantiate{0x50, 0x60});
  EXPECT_TRUE(code.words.empty());
  EXPECT_TRUE(is_noted(Omission::none));
  code.nodes[0].may_change_on_device = true;
  tell(events::Instantiate{0x51, 0x60});
  EXPECT_FALSE(code.words.empty());
}

}  // namespace
}  // namespace cuguard::test
