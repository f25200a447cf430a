// Reading and writing whole files.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cuguard {

// The whole file, or nothing (and errno) if it cannot be read.
std::optional<std::string> read_file(const std::string& path);

// Nanoseconds since 1970.
inline std::uint64_t time_of_change(const struct stat& file) {
  return file.st_mtim.tv_sec * 1'000'000'000 + file.st_mtim.tv_nsec;
}

// Returns false (and errno) if not everything could be written.
bool write_all(int descriptor, std::string_view text);

// These throw an Error that names the file and the cause.
std::string read_required_file(const std::string& path);
void write_file(const std::string& path, std::string_view text);

// Only its user can read it, and it appears whole or not at all.
void write_private_file(const std::string& path, std::string_view text);

}  // namespace cuguard
