// Sizes, as people type them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cuguard {

// "4096", "2G", "2 GiB", "1.5gb". Every unit is a power of 1024, as GPUs' memory is sold. Throws an
// Error that goes on from an option's name: "takes ...".
std::uint64_t parse_bytes(std::string_view text);

// Without quotes, the unit of `--option 2 GiB` is a word of its own. This joins it to its number,
// where the option first stands, and returns whether it has.
bool join_unit(std::vector<std::string>& words, std::string_view option);

}  // namespace cuguard
