// What has changed at each site between two moments, or two runs.
#pragma once

#include <optional>

#include "report/model.hpp"

namespace cuguard::report {

struct Change {
  Site site;  // As it is afterwards; empty of blocks if it is gone.
  std::int64_t bytes = 0;
  std::int64_t count = 0;
  std::int64_t peak_bytes = 0;
  std::int64_t peak_count = 0;
  Frames label = {};  // Its innermost frame, and those that tell it from other sites with that one.

  [[nodiscard]] bool is_none() const { return bytes == 0 && count == 0 && peak_bytes == 0; }
};

// Sites are matched by their functions and source text, so that rebuilds do not part them.
// The greatest growth comes first.
std::vector<Change> compare_sites(const std::vector<Site>& before, const std::vector<Site>& after);

// An error for each site that holds more. A job that is still running has work in hand, so there
// the site must also have passed its peak.
std::vector<Finding> growth_findings(const std::vector<Change>& changes, const Report& after);

// A table of at most `most` rows. Both end with a newline.
std::string render_changes(const std::vector<Change>& changes, std::size_t most);

// `seconds` is for a sample of a running job, which is written on one line. `failures` are those
// of a diff.
std::string render_changes_as_json(const std::vector<Change>& changes, const Report& after,
                                   std::optional<double> seconds,
                                   const std::vector<Finding>& failures = {});

}  // namespace cuguard::report
