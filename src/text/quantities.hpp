// Sizes, times, counts and addresses, as a report writes them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cuguard {

// "400 B", "4.0 KiB".
std::string format_bytes(std::uint64_t bytes);

// "400 B", "4.0 KiB (4097 B)": for messages in which a single byte matters.
std::string format_exact_bytes(std::uint64_t bytes);

// "0.4 s", "12 s", "3 min 20 s", "5 h 2 min", "2 d 4 h".
std::string format_duration(std::uint64_t nanoseconds);

std::string format_address(std::uint64_t address);

// "1 stream", "2 streams".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace cuguard
