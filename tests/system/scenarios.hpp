// The scenarios of tests/scenarios, with the findings that their marks ask for.
#pragma once

#include "harness.hpp"

namespace cuguard::test {

struct Mark {
  int line = 0;
  std::string kind;
  std::map<std::string, std::uint64_t, std::less<>> figures;
  int kernel_line = 0;
};

struct Scenario {
  [[nodiscard]] std::string path() const { return kBuild + "/tests/scenarios_" + program; }
  // Of the builds that have it, one.
  [[nodiscard]] bool is_of_main_build() const {
    return program != "static" && program != "per_thread" && fs::exists(path());
  }
  [[nodiscard]] Words command() const {
    return {"env", "CUGUARD_SIMULATED_DEVICES=2", path(), name};
  }

  std::string name;
  std::string file;
  std::string program;
  Device device = Device::simulated;
  std::vector<Mark> marks;
  Words options = {};
};

inline void PrintTo(const Scenario* scenario, std::ostream* out) { *out << scenario->file; }

// The status with which one says that this machine cannot run it.
inline constexpr int kScenarioSkipped = 77;

// Those that run on `device`, once for each build that has them.
std::vector<Scenario> all_scenarios(Device device);

}  // namespace cuguard::test
