#include "os/console.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "os/files.hpp"
#include "os/process.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"

namespace cuguard {
namespace {

struct FirstStderr {
  bool is_known = false;
  struct stat file {};
  std::array<char, PATH_MAX> path{};  // Only a file or a terminal has one.
};
constinit FirstStderr first_stderr;

bool is_first_stderr(const struct stat& file) {
  return file.st_ino == first_stderr.file.st_ino && file.st_dev == first_stderr.file.st_dev;
}

bool is_still_stderr() {
  struct stat file {};
  return !first_stderr.is_known || (fstat(STDERR_FILENO, &file) == 0 && is_first_stderr(file));
}

int open_if_first_stderr(const std::string& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !is_first_stderr(file)) return -1;
  // Opening a pipe that nobody reads would wait for ever.
  const int descriptor =
      open(path.c_str(), O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor >= 0) fcntl(descriptor, F_SETFL, O_APPEND);
  return descriptor;
}

int open_first_stderr() {
  constexpr int kDescriptorsTried = 64;
  int descriptor = open_if_first_stderr(first_stderr.path.data());
  // The program may have kept a copy of a pipe, and its parent has one of the ends.
  for (const int pid : {getpid(), getppid()}) {
    for (int other = 0; descriptor < 0 && other < kDescriptorsTried; ++other) {
      descriptor = open_if_first_stderr(fmt::format("/proc/{}/fd/{}", pid, other));
    }
  }
  if (descriptor >= 0) return descriptor;
  return open(fmt::format("{}/cuguard-{}.log", temporary_folder(), getpid()).c_str(),
              O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
}

}  // namespace

void Console::remember() {
  first_stderr.is_known = true;
  if (fstat(STDERR_FILENO, &first_stderr.file) != 0 ||
      readlink("/proc/self/fd/2", first_stderr.path.data(), PATH_MAX - 1) < 0) {
    first_stderr.path = {};
  }
}

Console::Console() : descriptor_(STDERR_FILENO), is_opened_(!is_still_stderr()) {
  if (is_opened_) descriptor_ = open_first_stderr();
}

Console::~Console() {
  if (is_opened_ && descriptor_ >= 0) close(descriptor_);
}

void say(std::string_view text) {
  write_all(Console().descriptor(), fmt::format("cuguard: {}\n", printable(text)));
}

void stop(std::string_view cause) {
  say(cause);
  _exit(kUsageStatus);
}

}  // namespace cuguard
