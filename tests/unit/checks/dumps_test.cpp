#include <filesystem>

#include "checks/program.hpp"
#include "device_code/staged_dump.hpp"
#include "os/process.hpp"

namespace cuguard::test {
namespace {

class WithDumps : public Checked {
 protected:
  static constexpr std::uint64_t kStumbles = 0x40;

  WithDumps() {
    start({.explains_faults = true, .dump_path = path});
    driver.kernels[kStumbles] = {kStumble, {{0, 8}}};
    tell(events::DriverStarted{});
  }

  // Returns its stack.
  StackId stumble(StreamId stream = kStream) {
    std::uint64_t word = 0;
    void* const pointer = &word;
    host.stack = host.ledger.add_stack({}, {}, 0);
    submit(events::Launch{{{stream}}, kStumbles, {&pointer, {}}, {{8}, {128}}});
    return std::exchange(host.stack, 0);
  }

  void TearDown() override {
    std::filesystem::remove(path);
    Checked::TearDown();
  }

  void end_launches() {
    for (const auto& [place, word] : std::exchange(driver.queued_words, {})) *place = word;
  }

  // As the driver does it: the dump comes first, then the GPU runs on, and the error comes later.
  void fault(const StagedDump& dump) {
    const std::jthread writer([&] { write_file(driver.dump_path, dump.bytes()); });
    host.tick();
    end_launches();
    driver.faulted = {1};
    driver.quiet_polls = 5;
    driver.is_dumping = true;
  }

  const std::string path = temporary_folder() + "/cuguard-test-dump-" + std::to_string(getpid());
};

TEST_F(WithDumps, AFaultIsTracedToItsLaunchAndReachesTheNextWait) {
  stumble();
  end_launches();
  const StackId faulty = stumble();
  for (int i = 0; i < 30; ++i) stumble();
  EXPECT_EQ(submit(events::Wait{}), status::success);
  fault({});
  EXPECT_EQ(submit(events::Wait{}), status::illegal_address);
  const Finding finding = host.findings.at(0);
  EXPECT_EQ(finding.stack(), faulty);
  EXPECT_EQ(wording::title_of(finding.kind, finding.facts, Role::kernel),
            "in the kernel, by warp 2 of block (5,0,0), at");
  EXPECT_EQ(messages(), Texts{"kernel stumble faulted with E700, which cuCall met later"});
}

TEST_F(WithDumps, LaunchesThatItCannotTellApartAreOwnedUpTo) {
  const StackId first = stumble();
  stumble(kStream + 1);
  fault({});
  tell(events::Exit{}, kHostCall);
  EXPECT_EQ(host.findings.at(0).stack(), first);
  EXPECT_EQ(
      messages(),
      Texts{"kernel stumble faulted with E700; the launch may also have been at 1 other place"});
}

TEST_F(WithDumps, AFaultThatIsNoticedLateIsThatOfTheKernelsLastLaunch) {
  stumble();
  const StackId last = stumble();
  end_launches();
  launch(kFill, 0);
  fault({.has_warp_ended = true});
  submit(events::Wait{});
  EXPECT_EQ(host.findings.at(0).stack(), last);
  EXPECT_EQ(kinds(), Texts{"gpu-fault"});
}

TEST_F(WithDumps, AnAssertionKeepsItsStatus) {
  stumble();
  fault({.exception = 12});
  driver.fault_status = status::launch_failed;
  EXPECT_EQ(submit(events::Wait{}), status::assertion);
  EXPECT_EQ(submit(events::Plain{}, status::launch_failed), status::assertion);
  EXPECT_EQ(kinds(), Texts{"api-error"});
}

TEST_F(WithDumps, AFreeWaitsForTheDumpAndHearsOfTheFault) {
  const std::uint64_t block = allocate(8);
  stumble();
  fault({});
  const auto forward = [&] { return driver.is_dumping ? status::invalid_value : status::success; };
  EXPECT_EQ(submit(events::Release{block, Releaser::device_free}, forward),
            status::illegal_address);
  EXPECT_EQ(kinds(), Texts{"gpu-fault"});
}

TEST_F(WithDumps, AnotherKernelsDoubtfulPointerIsNotBlamed) {
  stumble();
  launch(kSum, kHostMemory);
  fault({});
  submit(events::Wait{});
  EXPECT_EQ(kinds(), Texts{"gpu-fault"});
}

TEST_F(WithDumps, TheProgramsOwnSettingsEndThem) {
  tell(events::DumpSettings{});
  tell(events::DriverStarted{});
  EXPECT_EQ(driver.dump_path, "");
  EXPECT_EQ(host.obstacles.size(), 1U);
}

TEST_F(WithDumps, TheFixNamesTheOptionOnlyIfItIsOff) {
  for (const bool is_on : {false, true}) {
    start({.explains_faults = is_on});
    submit(events::Plain{}, status::illegal_address);
    EXPECT_EQ(wording::put_in_words(host.findings.at(0)).fix.find("--explain-faults") ==
                  std::string::npos,
              is_on);
    host.findings.clear();
  }
}

}  // namespace
}  // namespace cuguard::test
