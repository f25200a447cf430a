#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace cuguard::symbolize {

// What stands for the module of a frame inside a kernel, and of one of Python's.
inline constexpr const char* kKernelModule = "GPU";
inline constexpr const char* kPythonModule = "python";

// Whatever is unknown is empty, or zero.
struct Frame {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  std::string module;
  std::uint64_t offset = 0;  // Only without a line: calls on one line are one place.
  std::string source;        // The text of the line.

  [[nodiscard]] bool is_python() const { return module == kPythonModule; }
  [[nodiscard]] const std::string& binary_or_script() const { return is_python() ? file : module; }

  auto operator<=>(const Frame&) const = default;
};

}  // namespace cuguard::symbolize
