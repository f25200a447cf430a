#include "cli/outputs.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "os/console.hpp"
#include "os/files.hpp"
#include "report/renderers.hpp"
#include "report/repeats.hpp"
#include "report/text_report.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace cuguard::cli {
namespace {

namespace fs = std::filesystem;

std::string expand(const std::string& path, int pid) {
  return replace_all(path, "%p", std::to_string(pid));
}

void check_writable(const std::string& pattern) {
  if (pattern.empty() || pattern == "-") return;
  const std::string path = expand(pattern, getpid());
  int error = 0;
  if (const int created = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
      created >= 0) {
    close(created);
    unlink(path.c_str());
  } else if (errno != EEXIST) {
    error = errno;
  } else if (fs::is_directory(path)) {
    error = EISDIR;
  } else if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) {
    error = errno;
  }
  if (error != 0) throw Error("cannot write {}: {}", pattern, describe_errno(error));
}

std::vector<report::Suppression> read_suppressions(const std::vector<std::string>& paths) {
  std::vector<report::Suppression> all;
  for (const std::string& path : paths) {
    const auto lines = report::parse_suppressions(read_required_file(path), path);
    all.insert(all.end(), lines.begin(), lines.end());
  }
  return all;
}

bool wants_colour(int descriptor) {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && (no_colour == nullptr || *no_colour == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) throw Error("cannot write to stdout: {}", describe_errno());
}

void write_output(const std::string& path, int pid, std::string_view text) {
  if (path == "-") {
    print(text);
  } else {
    write_file(expand(path, pid), text);
  }
}

Outputs::Outputs(const Options& options)
    : options_(options), suppressor_(read_suppressions(options.suppressions)) {}

void Outputs::check_paths() const {
  std::set<fs::path> seen;
  for (const std::string& path : options_.report_paths()) {
    check_writable(path);
    if (!path.empty() && !path.starts_with("/dev/") &&
        !seen.insert(fs::absolute(path).lexically_normal()).second) {
      throw Error("two reports would both be written to {}", path);
    }
  }
}

std::vector<report::Finding> Outputs::failing(std::vector<report::Finding> findings) const {
  std::erase_if(findings, [&](const report::Finding& finding) {
    return finding.severity > failing_severity() || suppressor_.match(finding);
  });
  report::merge_repeats(findings);
  return findings;
}

// A file that is also being read keeps its lines, and gains those that it lacks.
std::string Outputs::suppression_file_for(const report::Report& all,
                                          const report::Report& rest) const {
  std::error_code ignored;
  for (const std::string& path : options_.suppressions) {
    if (!fs::equivalent(path, options_.generate_suppressions, ignored)) continue;
    return report::to_plain_utf8(read_required_file(path)) +
           generate_suppressions(rest, failing_severity());
  }
  return "# Known findings, written by cuguard --generate-suppressions. Delete a line once it is "
         "fixed.\n" +
         generate_suppressions(all, failing_severity());
}

std::string Outputs::text_of(const report::Report& report, int descriptor, bool follows_run) const {
  report::TextStyle style{options_.log_file.empty() && wants_colour(descriptor),
                          options_.print_limit};
  // CTest leaves --tool out as soon as a project gives options of its own.
  const bool is_for_ctest = options_.sanitizer_format ||
                            matches_glob("MemoryChecker.*.log", file_name_of(options_.log_file));
  if (is_for_ctest) return render_for_ctest(report, style, failing_severity());
  if (follows_run && options_.log_file.empty()) style.follows_tests = failing_severity();
  return render_text(report, style);
}

Outputs::Outcome Outputs::deliver(report::Report report, int pid, int text_descriptor) const {
  // Each repeat needs a suppression of its own, so those are generated from copies that have them.
  const bool generates = !options_.generate_suppressions.empty();
  const report::Report all = generates ? report : report::Report{};
  suppressor_.apply(report);
  const report::Report rest = generates ? report : report::Report{};
  report::merge_repeats(report.findings);
  Outcome outcome;
  outcome.fails = report.count(Severity::error) != 0 || !report.gap.empty() ||
                  (options_.fail_on_warning && report.count(Severity::warning) != 0) ||
                  (options_.require_cuda && report.calls == 0);
  outcome.is_over_limits = std::ranges::any_of(report.findings, [&](const report::Finding& each) {
    const bool grows = each.kind == Kind::growth || each.facts.has(Fact::is_growing);
    return each.severity == Severity::error &&
           (each.kind == Kind::over_budget || (grows && options_.fail_on_growth));
  });
  const bool follows_run = text_descriptor == STDERR_FILENO;

  // One file that cannot be written must not cost the others.
  std::vector<std::string> failures;
  const auto write = [&](const std::string& path, const std::function<std::string()>& render) {
    if (path == "-" && &path != &options_.log_file) text_descriptor = STDERR_FILENO;
    try {
      if (!path.empty()) write_output(path, pid, render());
      return !path.empty();
    } catch (const Error& error) {
      failures.emplace_back(error.what());
      return false;
    }
  };
  write(options_.json, [&] { return render_json(report); });
  write(options_.html, [&] { return render_html(report); });
  write(options_.sarif, [&] { return render_sarif(report, options_.source_root); });
  write(options_.generate_suppressions, [&] { return suppression_file_for(all, rest); });
  const std::string text = text_of(report, text_descriptor, follows_run);
  if (!write(options_.log_file, [&] { return std::string(text); })) {
    write_all(text_descriptor, text);
  }
  for (const std::string& failure : failures) say(failure);
  outcome.is_written = failures.empty();
  return outcome;
}

int status_of(const Outputs::Outcome& outcome, const Options& options) {
  if (!outcome.is_written) return kUsageStatus;
  return outcome.fails ? static_cast<int>(options.error_exitcode) : 0;
}

}  // namespace cuguard::cli
