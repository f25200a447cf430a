#include "driver/dump_settings.hpp"

#include <algorithm>
#include <array>

#include "driver/entry_points.hpp"
#include "os/process.hpp"
#include "text/strings.hpp"

namespace cuguard::driver {
namespace {

// CU_COREDUMP_LIGHTWEIGHT_FLAGS and CU_COREDUMP_SKIP_ABORT, as they are from CUDA 12.6 on. With the
// constant banks, which hold a launch's arguments, the driver cuts its dump short.
constexpr unsigned kSkipEverything = 0x3f;

struct DumpSettings {
  std::array<char, 1024> file{};
  unsigned flags = 0;
  bool is_on = false;

  // `function` gets or sets one of them. Dumps are never turned on with only a part of the rest.
  template <class Function>
  bool pass_to(const Function& function) {
    const auto pass = [&](CUcoredumpSettings name, void* value, std::size_t size) {
      return function(name, value, &size) == CUDA_SUCCESS;
    };
    const std::size_t length = std::string_view(file.data()).size();
    return pass(CU_COREDUMP_FILE, file.data(), length != 0 ? length + 1 : file.size()) &&
           pass(CU_COREDUMP_GENERATION_FLAGS, &flags, sizeof flags) &&
           pass(CU_COREDUMP_ENABLE_ON_EXCEPTION, &is_on, sizeof is_on);
  }
};

constinit DumpSettings settings_before;

}  // namespace

std::string_view start_dumps(const std::string& path) {
  for (const auto& [name, value] : own_variables()) {
    if (name.starts_with("CUDA_") && contains(name, "COREDUMP")) {
      return "the environment has core dump settings of its own";
    }
  }
  DumpSettings own{.flags = kSkipEverything, .is_on = true};
  if (path.size() >= own.file.size() || contains(path, "%")) {
    return "the driver takes no path with a % or of over 1023 bytes; change TMPDIR or --save";
  }
  std::ranges::copy(path, own.file.begin());
  settings_before.pass_to(entry_points().cuCoredumpGetAttributeGlobal);
  if (settings_before.is_on) return "the program has core dump settings of its own";
  if (own.pass_to(entry_points().cuCoredumpSetAttributeGlobal)) return {};
  stop_dumps();
  return "the driver does not write core dumps here";
}

void stop_dumps() {
  settings_before.pass_to(entry_points().cuCoredumpSetAttributeGlobal);
  settings_before.pass_to(entry_points().cuCoredumpSetAttribute);
}

}  // namespace cuguard::driver
