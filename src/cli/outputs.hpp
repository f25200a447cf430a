// Everything that happens to a finished report: suppressions, files, text and the verdict.
#pragma once

#include "options/options.hpp"
#include "report/builder.hpp"
#include "report/suppressor.hpp"

namespace cuguard::cli {

// To stdout. Throws Error.
void print(std::string_view text);

// Writes a report file, with `pid` for %p in its path; or stdout for "-". Throws Error.
void write_output(const std::string& path, int pid, std::string_view text);

class Outputs {
 public:
  // Reads the suppression files. Throws Error.
  explicit Outputs(const Options& options);

  // Throws Error if a report file could not be written. Leaves the files as they are.
  void check_paths() const;

  [[nodiscard]] report::Builder::Settings builder_settings() const {
    return {!options_.html.empty(),
            {options_.leak_check != LeakCheck::no, options_.leak_check == LeakCheck::lost,
             options_.fail_on_growth, options_.max_peak}};
  }

  // Those that fail a test, as a report would give them.
  [[nodiscard]] std::vector<report::Finding> failing(std::vector<report::Finding> findings) const;

  struct Outcome {
    bool fails = false;
    bool is_over_limits = false;  // Those of --fail-on growth and --max-peak.
    bool is_written = true;       // If not, the cause has been printed.
  };

  // `pid` is for %p in paths. Without a log file, the text goes to `text_descriptor`.
  // That is stderr for a run that has just ended.
  Outcome deliver(report::Report report, int pid, int text_descriptor) const;

 private:
  [[nodiscard]] Severity failing_severity() const {
    return options_.fail_on_warning ? Severity::warning : Severity::error;
  }
  [[nodiscard]] std::string suppression_file_for(const report::Report& all,
                                                 const report::Report& rest) const;
  [[nodiscard]] std::string text_of(const report::Report& report, int descriptor,
                                    bool follows_run) const;

  const Options& options_;
  report::Suppressor suppressor_;
};

// The exit status for an outcome, where no program's own status comes first.
int status_of(const Outputs::Outcome& outcome, const Options& options);

}  // namespace cuguard::cli
