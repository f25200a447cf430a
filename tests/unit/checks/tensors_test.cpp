#include "checks/in_kernels.hpp"
#include "text/bytes.hpp"

namespace cuguard::test {
namespace {

constexpr Callee kFramework{"Torch", apis::host};
constexpr std::uint64_t kSegmentSize = 1 << 20;

class Tensors : public InKernels {
 protected:
  std::uint64_t make(std::uint64_t offset, std::uint64_t size) {
    tell(events::TensorMade{segment + offset, size, round_up(size, 512)}, kFramework);
    return segment + offset;
  }

  void drop(std::uint64_t tensor) { tell(events::TensorFreed{tensor}, kFramework); }

  void copy_to(std::uint64_t address, std::uint64_t size) {
    const Transfer transfer{{Declared::device, address}, {Declared::host, kHostMemory}, size};
    submit(events::Copy{{kStream}, {&transfer, 1}});
  }

  std::vector<Severity> severities_after_sync() {
    tell(events::ContextIdle{0});
    std::vector<Severity> all;
    for (const Finding& finding : std::exchange(host.findings, {})) all.push_back(finding.severity);
    return all;
  }

  ledger::Ledger read() { return ledger::parse(host.ledger.contents(), ""); }

  const std::uint64_t segment = allocate(kSegmentSize);
};

TEST_F(Tensors, EndAtTheSizeThatWasAskedFor) {
  const std::uint64_t tensor = make(0, 400);
  put(tensor, {99});
  copy_to(tensor, 400);
  EXPECT_EQ(kinds_after_sync(), Texts{});
  put(tensor, {100});
  tell(events::ContextIdle{0});
  copy_to(tensor, 401);
  EXPECT_EQ(
      messages(),
      (Texts{"kernel put wrote 4 B at offset 400 of a tensor (400 B from Torch)",
             "cuCall writes 401 B, which is 1 B past the end of a tensor (400 B from Torch)"}));
}

TEST_F(Tensors, AnOverrunIsAnErrorWhateverThePoolHasDoneSince) {
  const std::uint64_t first = make(512, 512), second = make(1024, 512);
  put(first, {128});
  put(first, {-1});
  drop(first);
  drop(second);
  make(0, 4096);
  EXPECT_EQ(severities_after_sync(), std::vector(2, Severity::error));
}

TEST_F(Tensors, AnEndPointerIsNoErrorWhenItsTensorHasGoneSince) {
  const std::uint64_t first = make(0, 1024), second = make(1024, 512);
  put(second, {-1});
  EXPECT_EQ(kinds_after_sync(), Texts{});
  put(second, {-1});
  drop(first);
  make(0, 8);
  EXPECT_EQ(severities_after_sync(), std::vector{Severity::warning});
}

TEST_F(Tensors, MayBeFreedRightAfterTheirLaunchButNotBefore) {
  const std::uint64_t tensor = make(0, 4000);
  put(tensor, {999});
  drop(tensor);
  EXPECT_EQ(kinds_after_sync(), Texts{});
  put(tensor, {999});
  make(0, 8);
  EXPECT_EQ(kinds_after_sync(), Texts{"use-after-free"});
}

TEST_F(Tensors, AFreedOneNeverExplainsAFault) {
  const std::uint64_t tensor = make(0, 8);
  drop(tensor);
  launch(kSum, tensor);
  submit(events::Plain{}, status::illegal_address);
  EXPECT_EQ(kinds(), Texts{"gpu-fault"});
}

TEST_F(Tensors, AGraphMayOutliveThoseOfItsOwnPoolOnly) {
  std::array words{make(0, 8), allocate(kSegmentSize)};
  submit(events::BeginCapture{kStream});
  tell(events::TensorMade{words[1], 8, 512}, kFramework);
  drop(words[1]);
  submit(events::EndCapture{kStream});
  const std::array<void*, 2> pointers{&words[0], &words[1]};
  driver.nodes = {{1, kFill, {&pointers[0], {}}}, {2, kFill, {&pointers[1], {}}}};
  tell(events::Instantiate{9, 5});
  submit(events::LaunchGraph{{{kStream}}, 9});
  launch(kFill, words[1]);
  EXPECT_EQ(kinds(), Texts{});
  drop(words[0]);
  submit(events::LaunchGraph{{{kStream}}, 9});
  EXPECT_EQ(kinds(), Texts{"use-after-free"});
}

TEST_F(Tensors, CountInPlaceOfTheirSegmentAndAreNeverOwed) {
  allocate(100);
  const std::uint64_t large = make(0, 4000);
  make(4096, 10);
  drop(large);
  const ledger::Ledger ledger = read();
  const auto figures = [](const PoolBytes& bytes) {
    return std::array{bytes.tensors, bytes.reserved, bytes.outside};
  };
  EXPECT_EQ(figures(ledger.pools_at_peak()),
            (std::array<std::uint64_t, 3>{4010, kSegmentSize, 100}));
  EXPECT_EQ(figures(ledger.pools_now()), (std::array<std::uint64_t, 3>{10, kSegmentSize, 100}));
  EXPECT_EQ(ledger.header.peak_bytes, kSegmentSize + 100);
  EXPECT_EQ(leaked().owed_count, 2U);
  EXPECT_EQ(checker->state().tracker->sites.exchange_peak_in_use(0), 4110U);
}

TEST_F(Tensors, ABlockThatIsOneCountsAsOne) {
  tell(events::TensorIsBlock{segment}, kFramework);
  EXPECT_EQ(read().pools_now().tensors, kSegmentSize);
  EXPECT_EQ(read().pools_now().outside, 0U);
}

TEST_F(Tensors, GoWithTheirSegment) {
  make(0, 8);
  free(segment);
  drop(segment);
  EXPECT_EQ(read().pools_now().tensors, 0U);
}

}  // namespace
}  // namespace cuguard::test
