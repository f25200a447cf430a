#include "options/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

#include "text/error.hpp"
#include "text/sizes.hpp"
#include "text/spelling.hpp"
#include "text/strings.hpp"

namespace cuguard {
namespace {

constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

// Whether `value` is `yes` rather than `no`.
bool choose(std::string_view value, std::string_view yes, std::string_view no) {
  if (value != yes && value != no) throw Error("takes {} or {}", yes, no);
  return value == yes;
}

std::string checked_path(std::string_view value) {
  if (value.empty()) throw Error("needs a path");
  return std::string(value);
}

template <std::string Options::*kMember>
void path(Options& options, std::string_view value) {
  options.*kMember = checked_path(value);
}

template <bool Options::*kMember>
void flag(Options& options, std::string_view value) {
  const std::string word = to_kebab_case(value);
  const bool on = word == "1" || word == "true" || word == "yes" || word == "on";
  const bool off = word == "0" || word == "false" || word == "no" || word == "off";
  if (!on && !off) throw Error("takes 1 or 0");
  options.*kMember = on;
}

template <std::uint64_t Options::*kMember, std::uint64_t kLeast = 0,
          std::uint64_t kMost = kUnlimited>
void number(Options& options, std::string_view value) {
  const auto parsed = parse_number(value);
  if (!parsed || *parsed < kLeast || *parsed > kMost) {
    if (kMost == kUnlimited) throw Error("takes a whole number, {} or more", kLeast);
    throw Error("takes a whole number from {} to {}", kLeast, kMost);
  }
  options.*kMember = *parsed;
}

void fail_allocation(Options& options, std::string_view value) {
  options.fail_each_allocation = value == "each";
  options.fail_allocation = parse_number(value).value_or(0);
  if (!options.fail_each_allocation && options.fail_allocation == 0) {
    throw Error("takes a number from 1, or each");
  }
}

using Levels = std::array<std::string_view, 3>;
constexpr Levels kKernelChecks{"off", "on", "all"};
constexpr Levels kStreamChecks{"off", "on", "strict"};
constexpr Levels kLeakChecks{"no", "lost", "full"};

template <auto kMember, const Levels& kLevels>
void level(Options& options, std::string_view value) {
  const auto* found = std::ranges::find(kLevels, to_kebab_case(value));
  if (found == kLevels.end()) throw Error("takes {}, {} or {}", kLevels[0], kLevels[1], kLevels[2]);
  options.*kMember = static_cast<std::decay_t<decltype(options.*kMember)>>(found - kLevels.begin());
}

// Growth is no severity, so it adds to the one that is chosen.
void fail_on(Options& options, std::string_view value) {
  for (const std::string_view part : split(value, ",")) {
    const std::string word = to_kebab_case(trim(part));
    if (word == "growth") {
      options.fail_on_growth = true;
    } else if (word == "error" || word == "warning") {
      options.fail_on_warning = word == "warning";
    } else {
      throw Error("takes error, warning or growth, or several with commas between them");
    }
  }
}

void tool(Options& options, std::string_view value) {
  if (value != "memcheck") {
    throw Error("takes only memcheck (--uninitialized does initcheck's work)");
  }
  options.sanitizer_format = true;
}

void stream_ordered_races(Options& /*options*/, std::string_view value) {
  if (value != "all" && value != "use-before-alloc" && value != "use-after-free" && value != "no") {
    throw Error("takes all, use-before-alloc, use-after-free or no");
  }
}

constexpr unsigned kReporting = kRunScope | kReportScope;
constexpr unsigned kJudging = kReporting | kDiffScope;

// clang-format off
constexpr auto kOptions = std::to_array<Option>({
  {"json", "FILE", kJudging, "write the report as JSON (%p in a path is the process id)",
   path<&Options::json>},
  {"html", "FILE", kReporting, "write the report as one self-contained web page",
   path<&Options::html>},
  {"sarif", "FILE", kReporting, "write the findings as SARIF 2.1.0",
   path<&Options::sarif>},
  {"log-file", "FILE", kReporting, "write the text report to a file",
   path<&Options::log_file>},
  {"save", "DIR", kRunScope, "keep the run for 'cuguard report': one ledger per process",
   path<&Options::save>},
  {"source-root", "DIR", kReporting, "what SARIF paths are relative to (default: the enclosing repository)",
   path<&Options::source_root>},
  {"suppressions", "FILE", kJudging, "hide the findings that match a kind:pattern line; may be repeated",
   [](Options& o, std::string_view v) { o.suppressions.push_back(checked_path(v)); }},
  {"generate-suppressions", "FILE", kReporting, "write the suppressions that make this run pass",
   path<&Options::generate_suppressions>},
  {"error-exitcode", "N", kJudging, "exit status when there are errors (default 23)",
   number<&Options::error_exitcode, 0, 255>},
  {"fail-on", "error|warning|growth", kJudging, "the least severity that fails the run (default error); growth: a site that keeps growing fails it too",
   fail_on},
  {"max-peak", "SIZE", kJudging, "fail if a process holds more device memory than this at once, such as 2GiB",
   [](Options& o, std::string_view v) { o.max_peak = parse_bytes(v); }},
  {"require-cuda", "", kReporting, "fail a run in which no CUDA call was seen",
   flag<&Options::require_cuda>},
  {"print-limit", "N", kReporting, "print at most N findings as text (default 0: all)",
   number<&Options::print_limit>},
  {"leak-check", "full|lost|no", kReporting, "which leaks are errors (default full); lost: those that nothing points to, with --host-heap",
   level<&Options::leak_check, kLeakChecks>},
  {"target-processes", "all|application-only", kRunScope, "whether child processes are reported (default all)",
   [](Options& o, std::string_view v) { o.follow_children = choose(v, "all", "application-only"); }},
  {"tool", "memcheck", kReporting, "write the text in compute-sanitizer's layout, which CTest reads",
   tool},
  {"simulate", "", kRunScope, "run on the simulated device: no GPU is needed, kernels are not executed",
   flag<&Options::simulate>},
  {"emulate", "", kRunScope, "run on the simulated device, with kernels interpreted on the CPU and checked",
   flag<&Options::emulate>},
  {"emulate-limit", "N", kRunScope, "stop an emulated kernel after N instructions in which no block ends (default 1000000000)",
   number<&Options::emulate_limit, 1>},
  {"passive", "", kRunScope, "only observe: no quarantine, red zones or checks in kernels, every call forwarded",
   flag<&Options::passive>},
  {"kernels", "off|on|all", kRunScope, "check accesses inside kernels (default on); all: also through pointers that they load",
   level<&Options::kernels, kKernelChecks>},
  {"proofs", "off|on", kRunScope, "run no checks in a launch that is proved safe (default on)",
   [](Options& o, std::string_view v) { o.proofs = choose(to_kebab_case(v), "on", "off"); }},
  {"streams", "off|on|strict", kRunScope, "find races between streams (default on); strict: also warn where the bytes are not known",
   level<&Options::streams, kStreamChecks>},
  {"pools", "off|on", kRunScope, "see each tensor inside PyTorch's and CuPy's pools (default on)",
   [](Options& o, std::string_view v) { o.pools = choose(to_kebab_case(v), "on", "off"); }},
  {"track-stream-ordered-races", "WHICH", kRunScope, "compute-sanitizer's; it changes nothing, since --streams finds them",
   stream_ordered_races},
  {"uninitialized", "", kRunScope, "fill new device memory with a pattern, and report reads of it",
   flag<&Options::uninitialized>},
  {"host-heap", "", kRunScope, "follow malloc: tell lost blocks from reachable ones, and check the host side of copies",
   flag<&Options::host_heap>},
  {"explain-faults", "", kRunScope, "name the kernel, line and launch behind a GPU fault, from the driver's core dump",
   flag<&Options::explain_faults>},
  {"halt-on-error", "", kRunScope, "trap at the first error, for a debugger",
   flag<&Options::halt_on_error>},
  {"fail-allocation", "N|each", kRunScope, "make the Nth allocation fail, or try each call site in turn",
   fail_allocation},
  {"quarantine", "MIB", kRunScope, "freed memory held back in each CUDA context (default 256)",
   number<&Options::quarantine_mib, 0, 1 << 20>},
  {"ledger-limit", "MIB", kRunScope, "the largest size of one process's ledger (default 1024)",
   number<&Options::ledger_mib, 1, 1 << 16>},
  {"python-stacks", "1|0", kRunScope, "whether stacks include Python frames (default 1)",
   flag<&Options::python_stacks>},
  {"json", "", kWatchScope, "stream the samples as JSON, one per line",
   flag<&Options::stream_json>},
  {"interval", "MS", kWatchScope, "milliseconds between samples (default 1000)",
   number<&Options::interval_ms, 10, 86'400'000>},
  {"samples", "N", kWatchScope, "stop after N samples (default 0: when the job ends)",
   number<&Options::samples>},
  {"top", "N", kWatchScope | kDiffScope, "how many sites to show (default 15)",
   number<&Options::top, 1>},
  {"run", "PREFIX", kInternalScope, "", path<&Options::run>},
  {"spare-run", "PREFIX", kInternalScope, "", path<&Options::spare_run>},
  {"fail-site", "N", kInternalScope, "", number<&Options::fail_site>},
});
// clang-format on

// compute-sanitizer flags that scripts pass and that only its instrumentation can honour.
constexpr auto kSanitizerOnly = std::to_array<std::string_view>(
    {"racecheck-report", "track-unused-memory", "check-device-heap", "padding", "kernel-name",
     "kernel-name-exclude", "kernel-regex", "launch-count", "launch-skip",
     "check-api-memory-access", "generate-coredump", "force-blocking-launches", "xml"});

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '\\' && quote != '\'' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else if (quote == 0 && trim({&letter, 1}).empty()) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) throw Error("a quote is not closed");
  std::erase(words, "");
  return words;
}

std::string in_quotes(std::string_view value) {
  return fmt::format("\"{}\"", replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\""));
}

}  // namespace

std::span<const Option> all_options() { return kOptions; }

const Option& find_option(std::string_view name, unsigned scope, std::string_view dashes) {
  const std::string wanted = to_kebab_case(name);
  std::vector<std::string_view> known;
  for (const Option& option : kOptions) {
    if ((option.scopes & scope) == 0) continue;
    if (option.name == wanted) return option;
    if (option.scopes != kInternalScope) known.push_back(option.name);
  }
  for (const std::string_view foreign : kSanitizerOnly) {
    if (foreign == wanted) {
      throw Error("{}{} is a compute-sanitizer option that cuguard cannot honour", dashes, name);
    }
  }
  throw Error("unknown option {}{}{}", dashes, name, suggestion(wanted, known, dashes));
}

void set_option(Options& options, const Option& option, std::string_view value,
                std::string_view dashes) {
  try {
    option.set(options, value);
  } catch (const Error& error) {
    throw Error("{}{} {}, not '{}'", dashes, option.name, error.what(), value);
  }
}

Options parse_options(std::string_view text) {
  Options options;
  std::vector<std::string> words = split_words(text);
  join_unit(words, "max-peak");
  for (std::string_view word : words) {
    if (word.starts_with("--")) word.remove_prefix(2);
    const std::size_t equals = word.find('=');
    const Option& option = find_option(word.substr(0, equals), kRunScope | kInternalScope, "");
    const bool bare = equals == std::string_view::npos;
    if (bare && !option.value_name.empty()) {
      throw Error("{} needs a value: {}={}", option.name, option.name, option.value_name);
    }
    set_option(options, option, bare ? "1" : word.substr(equals + 1), "");
  }
  return options;
}

Options options_from_environment() {
  const char* text = std::getenv(kOptionsVariable);
  try {
    return parse_options(text == nullptr ? "" : text);
  } catch (const Error& error) {
    throw Error("{}: {}", kOptionsVariable, error.what());
  }
}

std::string process_options_text(const Options& options) {
  std::string text = fmt::format(
      "run={} simulate={} passive={} halt-on-error={} python-stacks={} quarantine={} "
      "ledger-limit={} fail-site={} error-exitcode={} leak-check={} fail-on={} kernels={} "
      "uninitialized={} emulate={} emulate-limit={} streams={} host-heap={} pools={} "
      "explain-faults={} proofs={}",
      in_quotes(options.run), options.simulate, options.passive, options.halt_on_error,
      options.python_stacks, options.quarantine_mib, options.ledger_mib, options.fail_site,
      options.error_exitcode, kLeakChecks.at(static_cast<std::size_t>(options.leak_check)),
      options.fail_on_warning ? "warning" : "error",
      kKernelChecks.at(static_cast<std::size_t>(options.kernels)), options.uninitialized,
      options.emulate, options.emulate_limit,
      kStreamChecks.at(static_cast<std::size_t>(options.streams)), options.host_heap,
      options.pools ? "on" : "off", options.explain_faults, options.proofs ? "on" : "off");
  if (!options.spare_run.empty()) text += " spare-run=" + in_quotes(options.spare_run);
  if (options.fail_allocation != 0) {
    text += fmt::format(" fail-allocation={}", options.fail_allocation);
  }
  // A test's findings are judged inside its process, so that needs the suppressions too.
  for (const std::string& file : options.suppressions) text += " suppressions=" + in_quotes(file);
  return text;
}

}  // namespace cuguard
