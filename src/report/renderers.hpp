// The report's file formats.
#pragma once

#include "report/model.hpp"

namespace cuguard::report {

std::string render_json(const Report& report);

// The report must have its sites.
std::string render_html(const Report& report);

// Paths are made relative to `source_root`, or if that is empty, to the repository that holds them.
std::string render_sarif(const Report& report, const std::string& source_root);

}  // namespace cuguard::report
