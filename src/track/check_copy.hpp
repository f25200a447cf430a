// The rules for copies and memsets.
#pragma once

#include "track/place.hpp"

namespace cuguard::track {

using cuguard::Declared;
using cuguard::Side;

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
