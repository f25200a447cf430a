#include "os/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "os/files.hpp"
#include "text/error.hpp"

namespace cuguard {

void say(std::string_view text) { write_all(STDERR_FILENO, fmt::format("cuguard: {}\n", text)); }

void stop(std::string_view cause) {
  say(cause);
  _exit(kUsageStatus);
}

}  // namespace cuguard
