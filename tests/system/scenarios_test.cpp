// Runs every scenario in tests/scenarios, in every build and on every device, against its marks.

#include <csignal>
#include <deque>

#include "scenarios.hpp"

namespace cuguard::test {
namespace {

// The marks that name another stack of a finding.
const std::map<std::string, std::string> kOtherStacks{
    {"made", "allocated_at"}, {"released", "freed_at"}, {"raced", "raced_with"}};

std::size_t count_matches(const Report& report, const Scenario& scenario, const Mark& mark) {
  return std::count_if(report.findings.begin(), report.findings.end(), [&](const Finding& finding) {
    if (kOtherStacks.contains(mark.kind)) {
      return finding.passes(scenario.file, mark.line, kOtherStacks.at(mark.kind));
    }
    const auto has_figure = [&](std::string_view name, std::uint64_t value) {
      const auto figure = mark.figures.find(name);
      return figure == mark.figures.end() || figure->second == value;
    };
    const bool is_inside =
        mark.kernel_line == 0 || (finding.passes(scenario.file, mark.kernel_line, "kernel_stack") &&
                                  finding.stacks.at("kernel_stack")[0].line == mark.kernel_line);
    return finding.kind == mark.kind && finding.passes(scenario.file, mark.line) && is_inside &&
           has_figure("bytes", finding.bytes) && has_figure("count", finding.count);
  });
}

class Scenarios : public System, public testing::WithParamInterface<const Scenario*> {};

TEST_P(Scenarios, GiveTheirFindings) {
  const Scenario& scenario = *GetParam();
  SKIP_WITHOUT(scenario.device);
  if (!fs::exists(scenario.path())) GTEST_SKIP() << "needs all of the CUDA Toolkit's libraries";
  const Report report = check(scenario.command(), scenario.options, scenario.device);
  if (report.status == kScenarioSkipped) GTEST_SKIP() << "needs another GPU or toolkit, or NVRTC";
  SCOPED_TRACE(report.err);

  std::size_t expected = 0;
  int status = 0;
  for (const Mark& mark : scenario.marks) {
    if (mark.kind == "killed") {
      status = -SIGKILL;
      continue;
    }
    const std::size_t matches = count_matches(report, scenario, mark);
    if (kOtherStacks.contains(mark.kind)) {
      EXPECT_GE(matches, 1U) << mark.kind << " at line " << mark.line;
      continue;
    }
    const std::size_t wanted = mark.figures.contains("findings") ? mark.figures.at("findings") : 1;
    EXPECT_EQ(matches, wanted) << mark.kind << " at line " << mark.line;
    expected += wanted;
    if (mark.kind != "api-error" && mark.kind != "out-of-memory" &&
        !mark.figures.contains("warning")) {
      status = mark.kind == "device-pointer-on-host" ? -SIGSEGV : 23;
    }
  }
  EXPECT_EQ(report.kinds().size(), expected);
  EXPECT_EQ(report.status, status);
  EXPECT_EQ(report.out, "");
}

std::string name_of_scenario(const testing::TestParamInfo<const Scenario*>& info) {
  const bool is_unproved = std::ranges::count(info.param->options, "--proofs") != 0;
  return info.param->name + "_" + info.param->program + (is_unproved ? "_unproved" : "");
}

// By address: the process of every test lists them all, and GoogleTest copies each many times.
auto scenarios_on(Device device) {
  static std::deque<Scenario> kept;
  std::vector<const Scenario*> all;
  for (Scenario& each : all_scenarios(device)) {
    all.push_back(&kept.emplace_back(each));
    // Most correct launches are proved safe, and their twins must stay quiet too.
    const bool is_of_kernels =
        each.program == "inside" || each.program == "results" || each.program == "linked";
    if (!is_of_kernels || device == Device::simulated) continue;
    each.options.insert(each.options.end(), {"--proofs", "off"});
    all.push_back(&kept.emplace_back(std::move(each)));
  }
  return testing::ValuesIn(all);
}

INSTANTIATE_TEST_SUITE_P(Simulated, Scenarios, scenarios_on(Device::simulated), name_of_scenario);
INSTANTIATE_TEST_SUITE_P(Emulated, Scenarios, scenarios_on(Device::emulated), name_of_scenario);
INSTANTIATE_TEST_SUITE_P(Gpu, Scenarios, scenarios_on(Device::gpu), name_of_scenario);

}  // namespace
}  // namespace cuguard::test
