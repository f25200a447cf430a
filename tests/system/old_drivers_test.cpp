// Drivers that lack calls which cuguard uses. Each is a copy of the simulated or the real one, in
// which those calls cannot be looked up.

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <set>

#include "driver/entry_points.hpp"
#include "elf/elf_file.hpp"
#include "scenarios.hpp"
#include "text/strings.hpp"

namespace cuguard::test {
namespace {

#define CUGUARD_SPELL(symbol) #symbol,
#define CUGUARD_SYMBOL_OF(name) CUGUARD_SPELL(name)

std::set<std::string_view> own_calls_newer_than(int release) {
  const std::set<std::string_view> own{CUGUARD_DRIVER_FUNCTIONS(CUGUARD_SYMBOL_OF)};
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): the table knows its own length.
  static constexpr std::pair<const char*, int> kReleases[] = {
#define CUGUARD_FUNCTION(api, symbol, name, twin_of, since, ...) {#symbol, since},
#include "api/functions.inc"
#undef CUGUARD_FUNCTION
  };
  std::set<std::string_view> newer;
  for (const auto& [symbol, since] : kReleases) {
    if (since > release && own.contains(symbol)) newer.insert(symbol);
  }
  return newer;
}

fs::path real_driver() {
  link_map* driver = nullptr;
  dlinfo(dlopen("libcuda.so.1", RTLD_LAZY), RTLD_DI_LINKMAP, &driver);
  return driver->l_name;
}

class OldDrivers : public System, public testing::WithParamInterface<Device> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT(GetParam());
    for (const char* part : {"bin", "lib"}) {
      fs::copy(fs::path(kBuild) / part, folder / part, fs::copy_options::recursive);
    }
  }

  void go_back_to(int release) const {
    const bool is_real = GetParam() == Device::gpu;
    const fs::path simulated = "lib/cuguard/sim/libcuguard_sim.so";
    std::string bytes = read(is_real ? real_driver() : kBuild / simulated);
    const std::set<std::string_view> hidden = own_calls_newer_than(release);
    const ElfView elf(bytes);
    const std::string_view names = elf.section(".dynstr");
    const std::string_view table = elf.section(".dynsym");
    for (Elf64_Sym& symbol :
         std::span(reinterpret_cast<Elf64_Sym*>(&bytes[table.data() - bytes.data()]),
                   table.size() / sizeof(Elf64_Sym))) {
      if (hidden.contains(&names[symbol.st_name])) symbol.st_other = STV_HIDDEN;
    }
    write(is_real ? "libcuda.so.1" : simulated, bytes);
  }

  Report check_there(const Words& program, const Words& options = {}) const {
    const char* path = std::getenv("LD_LIBRARY_PATH");
    return with_report(
        Words{"env",
              fmt::format("LD_LIBRARY_PATH={}:{}", folder.string(), path != nullptr ? path : ""),
              folder / "bin/cuguard", "--json", "report.json"} +
        flags_for(GetParam()) + options + Words{"--"} + program);
  }

  void expect_correct_programs_to_stay_quiet() const {
    // One expects a finding in a kernel. The other is misjudged wherever a kernel runs unchecked.
    const std::set<std::string> need_twins{"checkpoint_waits_for_the_kernel",
                                           "host_and_freed_pointers_that_are_never_gone_through"};
    for (const Scenario& scenario : all_scenarios(GetParam())) {
      // This toolkit's cuBLAS does not start without the hidden calls.
      if (need_twins.contains(scenario.name) || scenario.program == "libraries") continue;
      if (!scenario.marks.empty() || !scenario.is_of_main_build()) continue;
      const Report report = check_there(scenario.command(), scenario.options);
      if (report.status == kScenarioSkipped) continue;
      EXPECT_EQ(report.kinds(), Words{}) << scenario.name << "\n" << report.err;
      EXPECT_EQ(report.status, 0) << scenario.name << "\n" << report.err;
    }
  }
};

TEST_P(OldDrivers, TheSummaryNamesWhatIsOffAndTheRestIsFound) {
  const std::map<int, std::string> off{
      {11080,
       "kernels' arguments, accesses inside kernels, races of kernels, red zones and faults at "
       "exit"},
      {12040, "accesses inside kernels, races of kernels, red zones and faults at exit"}};
  for (const auto& [release, names] : off) {
    go_back_to(release);
    const Report report = check_there({kActor, "overrun"});
    EXPECT_EQ(report.kinds(), Words{"buffer-overrun"}) << report.err;
    EXPECT_TRUE(has(report.err, "; off without a driver for CUDA 12.5: " + names));
    EXPECT_EQ(reported("/summary/checks_off/1/needs"), "CUDA 12.5");
  }
}

TEST_P(OldDrivers, NothingIsSaidOfChecksThatARunDoesNotNeed) {
  go_back_to(11080);
  EXPECT_EQ(check_there({kActor, "leak", "8"}).kinds(), Words{"leak"});
  EXPECT_EQ(reported("/summary/checks_off"), "[]");

  go_back_to(12050);
  EXPECT_TRUE(has(check_there({kActor, "overrun"}).err, "; 1 kernel checked"));
  EXPECT_EQ(reported("/summary/checks_off"), "[]");
}

TEST_P(OldDrivers, GraphsAndFaultsHaveTheirOwnNeeds) {
  go_back_to(12020);
  const Report report =
      check_there({kBuild + "/tests/scenarios_static", "a_graph_races_when_it_is_launched"},
                  {"--explain-faults"});
  EXPECT_TRUE(has(report.err, "races within graphs"));
  // The simulated device has no dumps to lack.
  EXPECT_EQ(contains(report.err, "at exit, --explain-faults"), GetParam() == Device::gpu);
}

TEST_P(OldDrivers, CorrectProgramsStayQuietWithThatOfCuda11) {
  go_back_to(11080);
  expect_correct_programs_to_stay_quiet();
}

TEST_P(OldDrivers, AndWithTheLastThatLacksACheck) {
  go_back_to(12040);
  expect_correct_programs_to_stay_quiet();
}

INSTANTIATE_TEST_SUITE_P(Emulated, OldDrivers, testing::Values(Device::emulated));
INSTANTIATE_TEST_SUITE_P(Gpu, OldDrivers, testing::Values(Device::gpu));

}  // namespace
}  // namespace cuguard::test
