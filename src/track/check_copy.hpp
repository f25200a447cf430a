// The rules for copies and memsets.
#pragma once

#include "track/place.hpp"

namespace cuguard::track {

// What the call says that one side of a copy is.
enum class Declared { host, device, either, absent };

struct Side {
  Declared declared = Declared::absent;  // Absent for an array, and for a memset's source.
  std::uint64_t address = 0;
  std::uint64_t offset = 0;  // Of the first byte copied.
  std::uint64_t pitch = 0;
  std::uint64_t slice_pitch = 0;
};

struct Copy {
  std::string_view api;
  Side destination;
  Side source;
  std::uint64_t width = 0;  // In bytes.
  std::uint64_t height = 1;
  std::uint64_t depth = 1;
  bool is_memset = false;
};

std::optional<Verdict> check_copy(const Copy& copy, Memory& memory);

// For a copy to or from a device variable of `symbol_size` bytes.
std::optional<Finding> check_symbol_copy(std::string_view api, std::uint64_t offset,
                                         std::uint64_t bytes, std::uint64_t symbol_size);

}  // namespace cuguard::track
