// Suppression files: reading and writing them. docs/suppressions.md has the format.
#pragma once

#include <optional>

#include "report/model.hpp"

namespace cuguard::report {

struct Suppression {
  struct Step {
    std::string function;
    std::string mark;
  };

  std::optional<Kind> kind;  // Nothing for `*`.
  std::string glob;          // For any one function, file or module; or else:
  std::vector<Step> steps;   // the innermost frames, in order.
  std::string place;
  std::string text;
};

// The text of a file, however an editor saved it, as UTF-8 with plain spaces and line ends.
std::string to_plain_utf8(std::string_view bytes);

// Throws an Error that names the file and the line.
std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& path);

// Lines for the findings that are at least this severe.
std::string generate_suppressions(const Report& report, Severity severity);

}  // namespace cuguard::report
