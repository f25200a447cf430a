#pragma once

#include <cstring>
#include <stdexcept>

#include "text/strings.hpp"

namespace cuguard {

// The status when cuguard itself cannot do what it was asked.
inline constexpr int kUsageStatus = 2;

// Bad input, or a failure of the environment. The text is one line that names the cause.
class Error : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Error(std::string_view first, const Parts&... rest)
      : std::runtime_error(concat(first, rest...)) {}
};

inline std::string describe_errno(int number = errno) { return std::strerror(number); }

}  // namespace cuguard
