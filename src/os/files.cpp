#include "os/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "os/cancellation.hpp"
#include "text/error.hpp"

namespace cuguard {
namespace {

// Returns an errno value.
int write_whole(const std::string& path, std::string_view text, mode_t mode) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
  if (descriptor < 0) return errno;
  const int error = write_all(descriptor, text) ? 0 : errno;
  return close(descriptor) != 0 && error == 0 ? errno : error;
}

}  // namespace

std::optional<std::string> read_file(const std::string& path) {
  const NoCancellation no_cancellation;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  std::string text;
  ssize_t got = 0;
  do {
    const std::size_t size = text.size();
    const std::size_t room = std::max<std::size_t>(size, 4096);
    text.resize(size + room);
    got = TEMP_FAILURE_RETRY(read(descriptor, text.data() + size, room));
    text.resize(size + std::max<ssize_t>(got, 0));
  } while (got > 0);
  const int error = errno;
  close(descriptor);
  errno = error;
  if (got < 0) return std::nullopt;
  return text;
}

bool write_all(int descriptor, std::string_view text) {
  const NoCancellation no_cancellation;
  while (!text.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, text.data(), text.size()));
    if (written < 0) return false;
    text.remove_prefix(written);
  }
  return true;
}

std::string read_required_file(const std::string& path) {
  std::optional<std::string> text = read_file(path);
  if (!text) throw Error("cannot read {}: {}", path, describe_errno());
  return *std::move(text);
}

void write_file(const std::string& path, std::string_view text) {
  if (const int error = write_whole(path, text, 0666)) {
    throw Error("cannot write {}: {}", path, describe_errno(error));
  }
}

void write_private_file(const std::string& path, std::string_view text) {
  const std::string draft = path + ".draft";
  int error = write_whole(draft, text, 0600);
  if (error == 0 && std::rename(draft.c_str(), path.c_str()) != 0) error = errno;
  if (error == 0) return;
  unlink(draft.c_str());
  throw Error("cannot write {}: {}", path, describe_errno(error));
}

}  // namespace cuguard
