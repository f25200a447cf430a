#include "checks/in_kernels.hpp"
#include "os/files.hpp"
#include "text/strings.hpp"

namespace cuguard::test {
namespace {

TEST_F(InKernels, AnOverrunNamesItsThreadItsLaunchAndItsLaterFree) {
  const std::uint64_t block = allocate(400);
  EXPECT_TRUE(put(block, {99}));
  host.stack = 1;
  put(block, {100, 103});
  host.stack = 0;
  put(block, {0});
  driver.write(block + 400, 16);
  tell(events::ContextIdle{0});
  free(block);
  ASSERT_EQ(host.findings.size(), 1U);
  const Finding finding = host.findings[0];
  EXPECT_EQ(messages(),
            Texts{"kernel put wrote 4 B at offset 400 of device memory (400 B from cuCall)"});
  EXPECT_EQ(
      wording::put_in_words(finding).fix,
      "parameter 1 has room for 100 elements of this size, and elements 100 to 103 were written");
  EXPECT_EQ(wording::title_of(finding.kind, finding.facts, Role::kernel),
            "in the kernel, by thread (5,0,0) of block (1,0,0), at");
  EXPECT_EQ(finding.stack(), 1U);
  EXPECT_NE(finding.stack(Role::freed), 0U);
  EXPECT_EQ(code.loads, 1);
}

TEST_F(InKernels, ItReplacesTheRedZonesFindingAtAFreeWithNoSyncBefore) {
  const std::uint64_t block = allocate(400);
  put(block, {100});
  driver.write(block + 400, 4);
  free(block);
  ASSERT_EQ(host.findings.size(), 1U);
  EXPECT_EQ(host.findings[0].facts.use(), Use::kernel_access);
  EXPECT_EQ(kinds(), Texts{"buffer-overrun"});
}

TEST_F(InKernels, ItReplacesTheFault) {
  put(0, {3});
  driver.faulted = {1};
  submit(events::Plain{}, status::illegal_address);
  EXPECT_EQ(kinds(), Texts{"null-argument"});
}

TEST_F(InKernels, WhereAnAccessLandsDecides) {
  const std::uint64_t first = allocate(256), second = allocate(4096);
  const auto stride = static_cast<std::int64_t>(second - first) / 4;
  put(first, {stride});
  put(first + 4, {stride + 10});
  put(second - 4, {1, 1024});
  EXPECT_EQ(kinds_after_sync(), Texts{});
  put(first, {stride + 10});
  tell(events::ContextIdle{0});
  EXPECT_EQ(host.findings.at(0).severity, Severity::warning);
  EXPECT_EQ(kinds(), Texts{"buffer-overrun"});
  put(second, {-1});
  put(first + 2, {0});
  EXPECT_EQ(kinds_after_sync(), (Texts{"buffer-overrun", "misaligned-access"}));
}

TEST_F(InKernels, ABlockThatIsFreedAfterTheLaunchWasStillThere) {
  const std::uint64_t first = allocate(512, resources::stream_ordered_memory);
  const std::uint64_t second = allocate(512, resources::stream_ordered_memory);
  put(first + 4, {200});
  submit(events::Release{second, Releaser::device_free, kStream});
  EXPECT_EQ(kinds_after_sync(), Texts{});
  put(first + 4, {200});
  EXPECT_EQ(kinds_after_sync(), Texts{"buffer-overrun"});
}

TEST_F(InKernels, ABadPointerCountsOnlyIfItIsGoneThrough) {
  const std::uint64_t freed = allocate(400);
  free(freed);
  for (const auto& [pointer, kind] :
       {std::pair{freed, "use-after-free"}, {kHostMemory, "host-pointer"}}) {
    put(pointer, {0});
    code.mailbox->records = {};
    EXPECT_EQ(kinds_after_sync(), Texts{});
    put(pointer, {0});
    EXPECT_EQ(kinds_after_sync(), Texts{kind});
  }
}

TEST_F(InKernels, AnUnknownAddressMayBeTheDevicesHeapUnlessItFaults) {
  put(kDeviceMemory + (1 << 30), {0});
  EXPECT_EQ(kinds_after_sync(), Texts{});
  put(kDeviceMemory + (1 << 30), {0});
  driver.faulted = {1};
  submit(events::Plain{}, status::illegal_address);
  EXPECT_EQ(kinds(), Texts{"buffer-overrun"});
}

TEST_F(InKernels, RecordsAreJudgedAtACheckpointAndWithNoCallAtAll) {
  const std::uint64_t block = allocate(400);
  put(block, {100});
  tell(events::Checkpoint{}, kHostCall);
  EXPECT_EQ(kinds(), Texts{"buffer-overrun"});
  put(block, {100});
  std::thread watcher([&] {
    for (int round = 0; round < 3; ++round) host.tick();
  });
  watcher.join();
  EXPECT_EQ(kinds(), Texts{"buffer-overrun"});
}

TEST_F(InKernels, ACapturedNodeKeepsItsLaunchsStack) {
  std::uint64_t block = allocate(400);
  std::int64_t index = 100;
  driver.capturing = {kStream};
  submit(events::BeginCapture{kStream});
  host.stack = 1;
  EXPECT_FALSE(put(block, {index}));
  host.stack = 0;
  submit(events::EndCapture{kStream});
  const std::array<void*, 2> pointers{&block, &index};
  code.nodes = {{.handle = 1,
                 .kernel = kPut,
                 .arguments = {pointers.data(), {}},
                 .geometry = {{4}, {threads}}}};
  tell(events::Instantiate{0x50, 0x60});
  submit(events::LaunchGraph{{{kStream}}, 0x50});
  run_twin(block + 400);
  tell(events::ContextIdle{0});
  EXPECT_EQ(host.findings.at(0).stack(), 1U);
  EXPECT_NE(host.findings.at(0).stack(Role::launched), 0U);
  EXPECT_EQ(kinds(), Texts{"buffer-overrun"});
  EXPECT_FALSE(is_noted(Omission::fixed_graph));
  code.takes_substitutes = false;
  tell(events::Instantiate{0x50, 0x60, true});
  EXPECT_TRUE(is_noted(Omission::fixed_graph));
}

TEST_F(InKernels, ASubstituteOutlivesTheArgumentsOfTheNodeThatItChanges) {
  const std::uint64_t block = allocate(400);
  std::array<std::uint64_t, 2> values{block, 7};
  const std::array<void*, 2> pointers{values.data(), &values[1]};
  code.nodes = {{.handle = 1, .kernel = kPut, .arguments = {pointers.data(), {}}}};
  std::vector<std::uint64_t> given;
  code.change_node = [&](const Substitute& substitute) {
    values = {};
    for (const std::size_t index : {0, 1}) {
      given.push_back(
          *read_at<std::uint64_t>({static_cast<char*>(substitute.arguments.at(index)), 8}, 0));
    }
  };
  tell(events::Instantiate{0x50, 0x60});
  EXPECT_EQ(given, (std::vector<std::uint64_t>{block, 7}));
}

TEST_F(InKernels, TheOriginalRunsWhileTheGpuIsBusyOrTheTwinIsRefused) {
  const std::uint64_t block = allocate(400);
  driver.running = {kStream};
  EXPECT_FALSE(put(block, {0}));
  EXPECT_TRUE(is_noted(Omission::gpu_busy));
  driver.running = {};
  EXPECT_TRUE(put(block, {0}));
  EXPECT_FALSE(put(block, {0}, status::invalid_value));
  EXPECT_TRUE(is_noted(Omission::does_not_fit));
  threads = 1024;
  EXPECT_FALSE(put(block, {0}));
}

TEST_F(InKernels, EachReasonForHavingNoTwinIsNotedAndLeavesTheOtherChecks) {
  const auto reason_with = [&](const char* text) {
    tell(events::UnloadingCode{kModule});
    if (text != nullptr) tell(events::LoadedCode{kModule, text});
    host.kernels.clear();
    EXPECT_FALSE(put(kHostMemory, {0}));
    EXPECT_EQ(kinds(), Texts{"host-pointer"});
    return *host.kernels.at(kPutSymbol).begin();
  };
  EXPECT_EQ(reason_with(nullptr), Omission::no_ptx);
  for (const char* form : {"/cubin", "/fat_zstd"}) {
    const std::string image = read_required_file(std::string(CUGUARD_DEVICE_CODE_DIR) + form);
    EXPECT_EQ(reason_with(image.c_str()), Omission::no_ptx) << form;
  }
  EXPECT_EQ(reason_with(".version 8.0 .target sm_90 .address_size 64"), Omission::no_ptx);
  EXPECT_EQ(reason_with(".version 8.0 nonsense"), Omission::unreadable);
  code.twin_registers = 40;
  EXPECT_EQ(reason_with(kPutText), Omission::does_not_fit);
  code.failure = "no";
  EXPECT_EQ(reason_with(kPutText), Omission::not_compiled);
  EXPECT_EQ(code.unloads, 1);
}

TEST_F(InKernels, AnIndexIsGivenItsRangeInPlaceOfBounds) {
  const std::string text = replace_all(kPutText, "shl.b64 %r2, %r1, 2;",
                                       ".reg .b32 i; mov.b32 i, %smid; mul.wide.s32 %r2, i, 8;");
  tell(events::LoadedCode{kModule, text.c_str()});
  const auto range_at = [&](std::uint64_t pointer) {
    const std::array<void*, 2> pointers{&pointer, &pointer};
    events::Launch launch{{{kStream}}, kPut, {pointers.data(), {}}};
    submit(launch);
    const std::uint64_t word = launch.substitute.words.at(2);
    return std::pair<int, int>(static_cast<std::int32_t>(word), word >> 32);
  };
  const std::uint64_t block = allocate(100);
  EXPECT_EQ(range_at(block), std::pair(0, 13));
  EXPECT_EQ(range_at(block + 12), std::pair(-1, 12));
  EXPECT_EQ(range_at(block + 100), std::pair(-12, 12));
  EXPECT_EQ(range_at(block + 2).second, 0);
  EXPECT_EQ(range_at(0).second, 0);
}

TEST_F(InKernels, ATwinThatSpillsIsLoadedAgain) {
  code.twin_spills = 64;
  EXPECT_TRUE(put(allocate(4), {0}));
  EXPECT_EQ(std::pair(code.loads, code.unloads), std::pair(2, 1));
}

TEST_F(InKernels, ATwinThatMayWaitKeepsItsRegistersThoughItSpills) {
  const std::string text = replace_all(kPutText, "ret;", "membar.gl; ret;");
  tell(events::LoadedCode{kModule, text.c_str()});
  code.twin_spills = 64;
  EXPECT_TRUE(put(allocate(4), {0}));
  EXPECT_EQ(code.loads, 1);
}

TEST_F(InKernels, ManyThreadsMakeOneTwin) {
  std::uint64_t block = allocate(400);
  std::vector<std::thread> launchers(4);
  for (std::thread& launcher : launchers) {
    launcher = std::thread([&] {
      const std::array<void*, 2> pointers{&block, &block};
      for (int i = 0; i < 50; ++i) submit(events::Launch{{{kStream}}, kPut, {pointers.data(), {}}});
    });
  }
  for (std::thread& launcher : launchers) launcher.join();
  EXPECT_EQ(code.loads, 1);
}

TEST_F(Checked, ADownloadOfNothingButNewMemoryIsAFinding) {
  start({.checks_contents = true});
  const std::uint64_t block = allocate(64);
  const auto download = [&] {
    const std::string bytes = driver.read(block + 2, 32, driver::Waiting::allowed);
    const Transfer transfer{{Declared::host, reinterpret_cast<std::uint64_t>(bytes.data())},
                            {Declared::device, block + 2},
                            32};
    driver.probed = Where::pageable;
    submit(events::Copy{{kStream}, {&transfer, 1}, true});
    return kinds();
  };
  EXPECT_EQ(download(), Texts{"uninitialized-read"});
  driver.write(block + 33, 1);
  EXPECT_EQ(download(), Texts{});
}

}  // namespace
}  // namespace cuguard::test
