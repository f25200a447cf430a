// Asks the AddressSanitizer that the program may have been built with.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace cuguard {

bool has_address_sanitizer();

struct SanitizedBlock {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::vector<std::uintptr_t> allocated;  // Return addresses.
  std::vector<std::uintptr_t> freed;      // Empty while it is live.
};

// The heap block at `begin`, if any of the range is one that the program may not touch.
std::optional<SanitizedBlock> poisoned_block(std::uint64_t begin, std::uint64_t end);

}  // namespace cuguard
