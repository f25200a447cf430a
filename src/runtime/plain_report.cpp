#include "runtime/plain_report.hpp"

#include <fmt/core.h>

#include <boost/stacktrace/frame.hpp>

#include "elf/modules.hpp"
#include "text/quantities.hpp"

namespace cuguard::runtime {
namespace {

std::string name_of_frame(const std::string& path, std::uint64_t offset) {
  for (const elf::Module* module : elf::loaded_modules()) {
    if (module->path != path) continue;
    return boost::stacktrace::frame(reinterpret_cast<const void*>(module->bias + offset)).name();
  }
  return {};
}

std::string plain_stack(const ledger::Ledger& ledger, std::string_view title, StackId id) {
  if (id == 0) return {};
  std::string text = fmt::format("  {}\n", title);
  for (const NativeFrame& frame : ledger.stacks[id].native) {
    const std::string& path = ledger.texts[ledger.modules[frame.module].path];
    const std::string name = name_of_frame(path, frame.offset);
    text += fmt::format("    {}{}{}+{}\n", name, name.empty() ? "" : "  ", path,
                        format_address(frame.offset));
  }
  return text;
}

std::vector<ledger::FindingRecord> with_leaks(const ledger::Ledger& ledger,
                                              const Options& options) {
  std::vector<ledger::FindingRecord> findings = ledger.findings;
  for (SiteId id = 1; options.leak_check && id < ledger.sites.size(); ++id) {
    const ledger::Site& site = ledger.sites[id];
    if (site.owed_count == 0 || site.holder != Holder::program) continue;
    ledger::FindingRecord& leak = findings.emplace_back();
    leak.site = id;
    leak.stack = site.stack;
    leak.count = site.owed_count;
    leak.bytes = site.owed_bytes;
  }
  return findings;
}

}  // namespace

std::string plain_finding(const ledger::Ledger& ledger, const ledger::FindingRecord& finding) {
  std::string message = ledger.texts[finding.message];
  std::string fix = ledger.texts[finding.fix];
  if (finding.site != 0) {
    const ledger::Site& site = ledger.sites[finding.site];
    message = fmt::format("{} x {} from {}{}", finding.count, ledger.texts[site.resource],
                          ledger.texts[site.api],
                          finding.bytes != 0 ? ", " + format_bytes(finding.bytes) : "");
    fix = "release it with " + ledger.texts[site.release];
  }
  return fmt::format("{}: {}: {}\n{}{}{}  fix: {}\n", name_of(finding.severity),
                     name_of(finding.kind), message, plain_stack(ledger, "at", finding.stack),
                     plain_stack(ledger, "allocated at", finding.allocated_at),
                     plain_stack(ledger, "freed at", finding.freed_at), fix);
}

PlainReport make_plain_report(const ledger::Ledger& ledger, const Options& options) {
  PlainReport report;
  std::uint64_t errors = ledger.header.dropped_errors;
  for (const ledger::FindingRecord& finding : with_leaks(ledger, options)) {
    if (finding.is_expected != 0) continue;
    report.text += plain_finding(ledger, finding) + "\n";
    errors += finding.severity == Severity::error ? 1 : 0;
    report.fails |= finding.severity == Severity::warning && options.fail_on_warning;
  }
  report.fails |= errors != 0;
  const bool simulated = (ledger.header.flags & ledger::kSimulated) != 0;
  report.text += fmt::format(
      "cuguard: {}; {} checked{}; plain report: no source lines, suppressions or report files\n",
      counted(errors, "error"), counted(ledger.header.calls, "CUDA call"),
      simulated ? " on the simulated device" : "");
  return report;
}

}  // namespace cuguard::runtime
