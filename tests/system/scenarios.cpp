#include "scenarios.hpp"

#include <fmt/format.h>

#include "os/files.hpp"
#include "text/strings.hpp"

namespace cuguard::test {
namespace {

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

}  // namespace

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

}  // namespace cuguard::test
