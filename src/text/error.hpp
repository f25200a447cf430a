#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace cuguard {

// The status when cuguard itself cannot do what it was asked.
inline constexpr int kUsageStatus = 2;

// Bad input, or a failure of the environment. The text is one line that names the cause.
class Error : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Error(fmt::format_string<Parts...> text, Parts&&... parts)
      : std::runtime_error(fmt::format(text, std::forward<Parts>(parts)...)) {}
};

inline std::string describe_errno(int number = errno) {
  return std::generic_category().message(number);
}

}  // namespace cuguard
