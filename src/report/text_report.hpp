// The report as text.
#pragma once

#include <optional>

#include "report/model.hpp"

namespace cuguard::report {

struct TextStyle {
  bool has_colour = false;
  std::uint64_t most_findings = 0;  // Zero for all.
  // For a text that follows the output of tests: the least severity that those have printed.
  std::optional<Severity> follows_tests = {};
};

std::string render_text(const Report& report, const TextStyle& style);
std::string render_finding(const Finding& finding, const TextStyle& style = {});

// In compute-sanitizer's layout: CTest counts one defect for each finding of at least `severity`.
std::string render_for_ctest(const Report& report, const TextStyle& style, Severity severity);

}  // namespace cuguard::report
