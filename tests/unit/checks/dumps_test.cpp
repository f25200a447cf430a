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
  StackId stumble(std::uint64_t word, std::uint32_t blocks = 8) {
    void* const pointer = &word;
    host.stack = host.ledger.add_stack({}, {}, 0);
    submit(events::Launch{{{kStream}}, kStumbles, {&pointer, {}}, {{blocks}, {128}}});
    return std::exchange(host.stack, 0);
  }

  // As the driver does it: the file comes first, and the error later.
  void fault(const StagedDump& dump) {
    write_file(driver.dump_path, dump.bytes());
    driver.faulted = {1};
    driver.quiet_polls = 5;
  }

  const std::string path = temporary_folder() + "/cuguard-test-dump-" + std::to_string(getpid());
};

TEST_F(WithDumps, AFaultIsTracedToItsLaunchAndReachesTheNextWait) {
  stumble(1);
  tell(events::StreamIdle{kStream});
  stumble(2);
  const StackId faulty = stumble(1);
  for (int i = 0; i < 30; ++i) launch(kFill, 0);
  stumble(1, 9);
  EXPECT_EQ(submit(events::Wait{}), status::success);
  fault({.arguments = std::string("\1\0\0\0\0\0\0\0", 8)});
  EXPECT_EQ(submit(events::Wait{}), status::illegal_address);
  EXPECT_FALSE(std::filesystem::exists(path));
  const Finding finding = host.findings.at(0);
  EXPECT_EQ(finding.stack(), faulty);
  EXPECT_EQ(wording::title_of(finding.kind, finding.facts, Role::kernel),
            "in the kernel, by warp 2 of block (5,0,0), at");
  EXPECT_EQ(messages(), Texts{"kernel stumble faulted with E700, which cuCall met later"});
}

TEST_F(WithDumps, LaunchesThatItCannotTellApartAreOwnedUpTo) {
  const StackId first = stumble(1);
  stumble(2);
  fault({});
  tell(events::Exit{}, kHostCall);
  EXPECT_EQ(host.findings.at(0).stack(), first);
  EXPECT_EQ(
      messages(),
      Texts{"kernel stumble faulted with E700; it was also launched alike from 1 later place"});
}

TEST_F(WithDumps, AnAssertionKeepsItsStatus) {
  stumble(1);
  fault({.exception = 12});
  driver.fault_status = status::launch_failed;
  EXPECT_EQ(submit(events::Wait{}), status::assertion);
  EXPECT_EQ(submit(events::Plain{}, status::launch_failed), status::assertion);
  EXPECT_EQ(kinds(), Texts{"api-error"});
}

TEST_F(WithDumps, AFreeHearsOfTheFaultToo) {
  const std::uint64_t block = allocate(8);
  stumble(1);
  fault({});
  EXPECT_EQ(free(block), status::illegal_address);
  EXPECT_EQ(kinds(), Texts{"gpu-fault"});
}

TEST_F(WithDumps, AnotherKernelsDoubtfulPointerIsNotBlamed) {
  stumble(1);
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
