#include "checks/program.hpp"
#include "checks/races/races.hpp"

namespace cuguard::test {
namespace {

constexpr StreamId kOther = kStream + 1;
constexpr std::uint64_t kRacedEvent = 0x900;
constexpr std::uint64_t kExecutable = 9;

class StreamRaces : public Checked {
 protected:
  StreamRaces() {
    start(kWithStreams);
    load();
    block = allocate(64);
  }

  void load() {
    tell(events::LoadedCode{kModule, R"(.version 8.0 .target sm_90 .address_size 64
      .entry _Z4fillPf(.param .u64 out) {
      .reg .b64 %a; ld.param.u64 %a, [out]; st.global.u32 [%a], 1; })"});
  }

  static Transfer memset_of(std::uint64_t address, std::uint64_t size) {
    return {
        .destination = {Declared::device, address}, .source = {}, .width = size, .is_memset = true};
  }

  void clear(StreamId stream, std::uint64_t offset = 0, std::uint64_t size = 64) {
    const Transfer set = memset_of(block + offset, size);
    submit(events::Copy{{stream}, {&set, 1}});
  }

  void make_wait(StreamId stream, StreamId other) {
    tell(events::RecordEvent{kRacedEvent, other});
    tell(events::AwaitEvent{kRacedEvent, stream});
  }

  std::string fix() {
    const std::vector<Finding> found = std::exchange(host.findings, {});
    return found.size() == 1 ? wording::put_in_words(found[0]).fix : "";
  }

  std::size_t kept() { return checker->state().races->detector->size(); }

  std::uint64_t block = 0;
};

TEST_F(StreamRaces, NameBothOperationsAndTheirBytes) {
  clear(kStream, 0, 9);
  clear(kOther, 9, 8);
  EXPECT_EQ(kinds(), Texts{});
  clear(kOther, 4, 8);
  EXPECT_EQ(messages(),
            Texts{"cuCall on stream B writes bytes 4 to 8 of device memory (64 B from cuCall), "
                  "which cuCall on stream A may still be writing"});
}

TEST_F(StreamRaces, SayWhichWaitIsMissing) {
  clear(kStream);
  launch(kFill, block, kOther);
  EXPECT_EQ(fix(),
            "call cudaEventRecord on stream A after cuCall, and cudaStreamWaitEvent on stream B "
            "before kernel fill");
  tell(events::ContextIdle{0});
  make_wait(kOther, kStream);
  clear(kStream);
  clear(kOther);
  EXPECT_TRUE(
      fix().starts_with("the last event that stream B waits for was recorded before cuCall: "));
  launch(kFill, block, kLegacyStream);
  EXPECT_TRUE(fix().starts_with("kernel fill was not given a stream: launch it on stream A; or "));
  tell(events::ContextIdle{0});
  block = allocate(64, resources::stream_ordered_memory);
  tell(events::StreamIdle{kStream});
  clear(kOther);
  submit(events::Release{block, Releaser::device_free, kStream});
  EXPECT_TRUE(fix().starts_with("free it on stream A; or "));
}

TEST_F(StreamRaces, AreNotFoundForACallThatFails) {
  const Transfer set = memset_of(block, 64);
  submit(events::Copy{{kStream}, {&set, 1}}, status::invalid_value);
  clear(kOther);
  EXPECT_EQ(kinds(), Texts{"api-error"});
}

TEST_F(StreamRaces, TakeAPoolsPieceForAKernelsBlock) {
  tell(events::PoolAllocate{block, 16});
  tell(events::PoolAllocate{block + 16, 16});
  launch(kFill, block);
  clear(kOther, 16, 16);
  clear(kOther, 0, 15);
  EXPECT_EQ(kinds(), Texts{});
  // It is handed out again while the kernel may still run.
  tell(events::PoolRelease{block});
  tell(events::PoolAllocate{block, 16});
  clear(kOther, 0, 16);
  EXPECT_EQ(kinds(), Texts{"stream-race"});
}

TEST_F(StreamRaces, LookForAKernelsBlockAgainOnceBlocksHaveChanged) {
  launch(kFill, block);
  tell(events::PoolAllocate{block, 16});
  launch(kFill, block);
  clear(kOther, 0, 16);
  EXPECT_EQ(kinds(), Texts{"stream-race"});
}

TEST_F(StreamRaces, AreFoundForALaunchThatHasBeenMadeManyTimes) {
  const auto launch_often = [&] {
    for (int round = 0; round < 4; ++round) launch(kFill, block);
  };
  launch_often();
  make_wait(kOther, kStream);
  launch_often();
  clear(kOther);
  EXPECT_EQ(kinds(), Texts{"stream-race"});
  launch_often();
  EXPECT_EQ(kinds(), Texts{"stream-race"});
  launch(kFill, block, kOther);
  clear(kStream);
  EXPECT_EQ(kinds(), Texts{"stream-race"});
}

TEST_F(StreamRaces, ReadAKernelAgainOnceItsHandleMayBeAnothers) {
  tell(events::UnloadingCode{kModule});
  launch(kFill, block);
  clear(kOther);
  EXPECT_EQ(kinds(), Texts{});
  tell(events::UnloadingCode{kModule + 1});
  load();
  launch(kFill, block);
  EXPECT_EQ(kinds(), Texts{"stream-race"});
}

TEST_F(StreamRaces, FollowACopyAcrossMappings) {
  block = kDeviceMemory + (1 << 30);
  for (const std::uint64_t offset : {0, 64}) {
    tell(events::Adopt{&resources::mapping, block + offset, 64});
  }
  // From this pointer, it may touch only the second.
  launch(kFill, block, kOther);
  clear(kStream, 0, 128);
  EXPECT_EQ(kinds(), Texts{});
  clear(kOther, 100, 1);
  EXPECT_EQ(kinds(), Texts{"stream-race"});
}

TEST_F(StreamRaces, WhenStrictStillFindWhatIsCertain) {
  start({.streams = StreamChecks::strict});
  load();
  block = allocate(64);
  launch(kFill, block);
  launch(kFill, block, kOther);
  clear(kOther);
  ASSERT_EQ(host.findings.size(), 2U);
  EXPECT_EQ(host.findings[0].severity, Severity::warning);
  EXPECT_EQ(host.findings[1].severity, Severity::error);
  host.findings.clear();
}

TEST_F(StreamRaces, AreNotFoundBehindAGateUntilTheHostIsPastIt) {
  constexpr StreamId kThird = kStream + 2;
  tell(events::Order{kStream, kWaits});
  make_wait(kThird, kStream);
  clear(kThird);
  clear(kOther);
  tell(events::StreamIdle{kThird});
  clear(kStream);
  EXPECT_EQ(kinds(), Texts{});
  clear(kThird);
  EXPECT_EQ(kinds(), Texts{"stream-race"});
}

TEST_F(StreamRaces, AreFoundBesideAGate) {
  tell(events::Order{kStream + 2, kWaits});
  clear(kStream);
  clear(kOther);
  EXPECT_EQ(kinds(), Texts{"stream-race"});
}

TEST_F(StreamRaces, AreNotFoundBehindAHostFunctionUntilItHasReturned) {
  events::HostFunction function{kStream};
  submit(function);
  clear(kStream, 0, 8);
  clear(kOther, 0, 8);
  EXPECT_EQ(kinds(), Texts{});
  tell(events::HostFunctionEnded{function.ticket});
  clear(kStream, 8, 8);
  clear(kOther, 8, 8);
  EXPECT_EQ(kinds(), Texts{"stream-race"});
}

TEST_F(StreamRaces, AreNotFoundAfterAnEventOfAnotherProcess) {
  tell(events::ShareEvent{kRacedEvent});
  clear(kStream);
  tell(events::AwaitEvent{kRacedEvent, kOther});
  clear(kOther);
  EXPECT_EQ(kinds(), Texts{});
}

TEST_F(StreamRaces, EndWithTheirContext) {
  block = allocate(64, resources::stream_ordered_memory);
  clear(kStream);
  end_context(1);
  clear(kOther);
  EXPECT_EQ(kinds(), Texts{});
}

TEST_F(StreamRaces, InAGraphAreNotFoundBehindANodeThatWaits) {
  const Transfer set = memset_of(block, 64);
  driver.nodes = {{.handle = 1, .transfer = set},
                  {.handle = 2, .link = kWaits},
                  {.handle = 3, .transfer = set, .after = {1}}};
  for (const Texts& expected : {Texts{}, Texts{"stream-race"}}) {
    tell(events::Instantiate{kExecutable, 5});
    submit(events::LaunchGraph{{{kStream}}, kExecutable});
    EXPECT_EQ(kinds(), expected);
    driver.nodes[1].link = {};
  }
}

TEST_F(StreamRaces, AreNotFoundOnceItIsNotKnownWhichNodeHasChanged) {
  driver.nodes = {{.handle = 1, .transfer = memset_of(block, 64)},
                  {.handle = 2, .transfer = memset_of(block, 64)}};
  tell(events::Instantiate{kExecutable, 5});
  tell(events::Instantiate{kExecutable, 6, true});
  tell(events::ChangeNode{kExecutable, 7, {{.handle = 0, .transfer = memset_of(allocate(8), 8)}}});
  submit(events::LaunchGraph{{{kStream}}, kExecutable});
  EXPECT_EQ(kinds(), Texts{});
}

TEST_F(StreamRaces, KeepNothingMoreForMoreWorkOrForWhatWasDestroyed) {
  host.stack = 1;
  std::uint64_t request = 0;
  const auto serve = [&](std::size_t count) {
    for (; count != 0; --count, ++request) {
      const StreamId stream = kStream + request;
      tell(events::AwaitEvent{kRacedEvent + request, stream});
      submit(events::Destroy{{&resources::k_CUevent, kRacedEvent + request}});
      clear(stream);
      tell(events::RecordEvent{kRacedEvent + request + 1, stream});
      submit(events::Destroy{{&resources::k_CUstream, stream}});
    }
    return kept();
  };
  const std::size_t first = serve(checks::Timeline::kMostEnded + 10);
  EXPECT_EQ(serve(100), first);
}

TEST_F(StreamRaces, KeepOnlyTheNewestOfABlocksManyParts) {
  constexpr std::size_t kParts = checks::History::kMostAccesses + 1;
  block = allocate(kParts);
  for (std::size_t part = 0; part < kParts; ++part) clear(kStream, part, 1);
  EXPECT_LT(kept(), checks::History::kMostAccesses);
  clear(kOther, kParts - checks::History::kMostAccesses / 2, 1);
  EXPECT_EQ(kinds(), Texts{"stream-race"});
}

TEST_F(StreamRaces, AreFoundAfterALongRunOfALibrarysCallsOnOneStream) {
  constexpr Handle kLibrary{&resources::k_cudnnHandle_t, 0x600};
  tell(events::Create{kLibrary});
  tell(events::SetStream{kLibrary, kStream});
  for (std::size_t call = 0; call < 3 * checks::Detector::kMostPutOff; ++call) {
    const Operand byte{"y", block + std::min<std::size_t>(call, 1), {}, 1};
    submit(events::Compute{{}, {&byte, 1}, {}, {}, {kLibrary}}, status::success, kLibraryCall);
  }
  EXPECT_LT(kept(), checks::Detector::kMostPutOff + 8);
  clear(kOther, 0, 1);
  EXPECT_EQ(kinds(), Texts{"stream-race"});
}

TEST_F(StreamRaces, AreOrderedByLegacyWorkThatTouchesNothing) {
  driver.blocking = {kStream, kOther};
  clear(kStream);
  tell(events::Order{kLegacyStream});
  clear(kOther);
  EXPECT_EQ(kinds(), Texts{});
  tell(events::Order{kOther});
  clear(kStream);
  EXPECT_EQ(kinds(), Texts{"stream-race"});
}

TEST_F(StreamRaces, AreOneIfTheMissingWaitWouldAlsoCoverLegacyWork) {
  driver.blocking = {kStream};
  clear(kStream, 0, 8);
  clear(kLegacyStream, 8, 8);
  tell(events::Order{kStream});
  clear(kOther, 0, 8);
  clear(kOther, 8, 8);
  EXPECT_EQ(kinds(), Texts{"stream-race"});
}

TEST_F(StreamRaces, KeepNothingForTheStreamsOfThreadsThatHaveEnded) {
  for (int thread = 0; thread < 64; ++thread) {
    std::thread([&] {
      clear(kPerThreadStream);
      tell(events::StreamIdle{kPerThreadStream});
    }).join();
  }
  EXPECT_LT(kept(), 32U);
}

}  // namespace
}  // namespace cuguard::test
