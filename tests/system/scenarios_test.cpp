// Runs every scenario in tests/scenarios, in every build and on every device, against its marks.

#include <fmt/core.h>

#include <csignal>

#include "harness.hpp"
#include "os/files.hpp"
#include "text/strings.hpp"

namespace cuguard::test {
namespace {

struct Mark {
  int line = 0;
  std::string kind;
  std::map<std::string, std::uint64_t, std::less<>> figures;
  int kernel_line = 0;
};

struct Scenario {
  std::string name;
  std::string file;
  std::string program;
  Device device = Device::simulated;
  std::vector<Mark> marks;
  Words options = {};
};

void PrintTo(const Scenario& scenario, std::ostream* out) { *out << scenario.file; }

Mark read_mark(std::string_view text, int line) {
  const auto words = split(trim(text), " ");
  Mark mark{line, std::string(words[0]), {}};
  for (std::size_t i = 1; i < words.size(); ++i) {
    const auto sides = split(words[i], "=");
    mark.figures[std::string(sides[0])] = parse_number(sides.back()).value_or(0);
  }
  return mark;
}

bool runs_on(Device device, std::string_view prefix) {
  if (prefix == "GPU_") return device == Device::gpu;
  if (prefix == "SIMULATED_") return device == Device::simulated;
  return prefix != "KERNEL_" || device != Device::simulated;
}

// The scenarios of one file that run on `device`.
std::vector<Scenario> read_scenarios(const fs::path& file, Device device) {
  std::vector<Scenario> scenarios;
  const std::string text = read_required_file(file);
  int number = 0;
  int kernel_line = 0;
  bool is_wanted = false;
  for (const std::string_view line : split(text, "\n")) {
    ++number;
    if (line.ends_with("// inside")) kernel_line = number;
    if (const auto head = split(line, "SCENARIO("); head.size() == 2) {
      is_wanted = runs_on(device, head[0]);
      if (is_wanted) {
        scenarios.push_back({std::string(split(head[1], ")")[0]), file.filename(), "", device, {}});
      }
    }
    if (const auto tail = split(line, "// options: "); is_wanted && tail.size() == 2) {
      for (const std::string_view word : split(tail[1], " ")) {
        scenarios.back().options.emplace_back(word);
      }
    }
    const auto parts = split(line, "// => ");
    for (std::size_t i = 1; is_wanted && i < parts.size(); ++i) {
      Scenario& scenario = scenarios.back();
      Mark& mark = scenario.marks.emplace_back(read_mark(parts[i], number));
      if (mark.kind != "api-error") mark.kernel_line = kernel_line;
      // With no line in a kernel, these are to be found as for a kernel that has no PTX.
      if (kernel_line == 0 && (mark.kind == "buffer-overrun" || mark.kind == "gpu-fault")) {
        scenario.options = {"--kernels", "off"};
      }
    }
  }
  return scenarios;
}

std::vector<Scenario> all_scenarios(Device device) {
  std::vector<Scenario> all;
  const Words each{"static", "shared", "per_thread"};
  const std::map<std::string, Words> files{{"memory", each},
                                           {"copies", each},
                                           {"kernels", each},
                                           {"objects", each},
                                           {"cudnn", each},
                                           {"edges", each},
                                           {"streams", each},
                                           {"heap", each},
                                           {"libraries", {"libraries"}},
                                           {"accesses", {"inside"}},
                                           {"instructions", {"inside"}},
                                           {"launches", {"inside"}},
                                           {"results", {"results"}},
                                           {"algorithms", {"results"}},
                                           {"answers", {"results"}},
                                           {"linked", {"linked"}},
                                           {"without_ptx", {"cubins"}}};
  for (const auto& [file, builds] : files) {
    for (Scenario scenario :
         read_scenarios(fmt::format("{}/tests/scenarios/{}.cu", kSource, file), device)) {
      for (const std::string& build : builds) {
        scenario.program = build;
        all.push_back(scenario);
      }
    }
  }
  return all;
}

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

class Scenarios : public System, public testing::WithParamInterface<Scenario> {};

TEST_P(Scenarios, GiveTheirFindings) {
  const Scenario& scenario = GetParam();
  SKIP_WITHOUT(scenario.device);
  const std::string program = fmt::format("{}/tests/scenarios_{}", kBuild, scenario.program);
  if (!fs::exists(program)) GTEST_SKIP() << "needs all of the CUDA Toolkit's libraries";
  const Report report = check({"env", "CUGUARD_SIMULATED_DEVICES=2", program, scenario.name},
                              scenario.options, scenario.device);
  if (report.status == 77) GTEST_SKIP() << "needs another GPU, or NVRTC";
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

std::string name_of_scenario(const testing::TestParamInfo<Scenario>& info) {
  return info.param.name + "_" + info.param.program;
}

INSTANTIATE_TEST_SUITE_P(Simulated, Scenarios, testing::ValuesIn(all_scenarios(Device::simulated)),
                         name_of_scenario);
INSTANTIATE_TEST_SUITE_P(Emulated, Scenarios, testing::ValuesIn(all_scenarios(Device::emulated)),
                         name_of_scenario);
INSTANTIATE_TEST_SUITE_P(Gpu, Scenarios, testing::ValuesIn(all_scenarios(Device::gpu)),
                         name_of_scenario);

}  // namespace
}  // namespace cuguard::test
