// Every option, in one table. Flags, CUGUARD_OPTIONS, --help and the man page come from it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/kernel_checks.hpp"
#include "model/stream_checks.hpp"

namespace cuguard {

inline constexpr const char* kOptionsVariable = "CUGUARD_OPTIONS";

enum class LeakCheck : std::uint8_t { no, lost, full };

struct Options {
  [[nodiscard]] bool is_simulated() const { return simulate || emulate; }
  [[nodiscard]] bool knows_heap() const { return host_heap || leak_check == LeakCheck::lost; }
  // Those that were not asked for are empty.
  [[nodiscard]] std::vector<std::string> report_paths() const {
    return {json, html, sarif, log_file, generate_suppressions};
  }

  std::string json;
  std::string html;
  std::string sarif;
  std::string log_file;
  std::string save;
  std::string source_root;
  std::vector<std::string> suppressions;
  std::string generate_suppressions;
  std::uint64_t error_exitcode = 23;
  std::uint64_t print_limit = 0;
  bool fail_on_warning = false;
  bool fail_on_growth = false;
  std::optional<std::uint64_t> max_peak;
  bool require_cuda = false;
  LeakCheck leak_check = LeakCheck::full;
  bool follow_children = true;
  bool sanitizer_format = false;

  bool simulate = false;
  bool emulate = false;
  std::uint64_t emulate_limit = 1'000'000'000;
  bool passive = false;
  KernelChecks kernels = KernelChecks::on;
  bool proofs = true;
  StreamChecks streams = StreamChecks::on;
  bool pools = true;
  bool uninitialized = false;
  bool host_heap = false;
  bool explain_faults = false;
  bool halt_on_error = false;
  bool python_stacks = true;
  bool fail_each_allocation = false;
  std::uint64_t fail_allocation = 0;
  std::uint64_t quarantine_mib = 256;
  std::uint64_t ledger_mib = 1024;

  bool stream_json = false;
  std::uint64_t interval_ms = 1000;
  std::uint64_t samples = 0;
  std::uint64_t top = 15;

  // Set by the launcher for the processes that it starts.
  std::string run;              // The path that the names of this run's ledgers start with.
  std::string spare_run;        // The same, for a process that may not write there.
  std::uint64_t fail_site = 0;  // The fingerprint of the stack whose first allocation fails.
};

// Where an option is accepted.
enum Scope : unsigned {
  kRunScope = 1,  // The launcher and CUGUARD_OPTIONS.
  kReportScope = 2,
  kWatchScope = 4,
  kDiffScope = 8,
  kInternalScope = 16,  // CUGUARD_OPTIONS as the launcher writes it.
};

struct Option {
  std::string_view name;
  std::string_view value_name;  // Empty for a switch.
  unsigned scopes;
  std::string_view help;
  void (*set)(Options&, std::string_view value);
};

std::span<const Option> all_options();

// These throw Error. `dashes` is how the user spells options there: "--" or "".
const Option& find_option(std::string_view name, unsigned scope, std::string_view dashes);
void set_option(Options& options, const Option& option, std::string_view value,
                std::string_view dashes);

// Reads the text of CUGUARD_OPTIONS: `name=value` words, with quotes around spaces.
Options parse_options(std::string_view text);
Options options_from_environment();

// The options that a checked process acts on, as a text for CUGUARD_OPTIONS.
std::string process_options_text(const Options& options);

}  // namespace cuguard
