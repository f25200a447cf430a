#include "runtime/plain_report.hpp"

#include <fmt/format.h>

#include <boost/stacktrace/frame.hpp>

#include "elf/modules.hpp"
#include "report/wording/wording.hpp"
#include "text/names.hpp"
#include "text/printable.hpp"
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
  std::string text = fmt::format("  {}\n", title);
  for (const ledger::NamedFrame& frame : ledger.stacks[id].named) {
    if (frame.kind != ledger::NamedFrame::kKernel) continue;
    text += fmt::format("    {}  {}:{}\n", printable(short_name(ledger.texts[frame.function])),
                        printable(ledger.texts[frame.file]), frame.line);
  }
  for (const NativeFrame& frame : ledger.stacks[id].native) {
    const std::string& path = ledger.texts[ledger.modules[frame.module].path];
    const std::string name = name_of_frame(path, frame.offset);
    text += fmt::format("    {}{}{}+{}\n", printable(short_name(name)), name.empty() ? "" : "  ",
                        printable(path), format_address(frame.offset));
  }
  return text;
}

std::vector<Finding> with_leaks(const ledger::Ledger& ledger, const Options& options) {
  std::vector<Finding> findings;
  for (const ledger::FindingRecord& finding : ledger.findings) {
    if (!finding.is_expected && finding.count != 0) findings.push_back(finding);
  }
  if ((ledger.header.flags & ledger::kGaveUp) != 0 || options.leak_check == LeakCheck::no) {
    return findings;
  }
  for (SiteId site = 1; site < ledger.sites.size(); ++site) {
    if (ledger.sites[site].holder != Holder::program) continue;
    for (const Finding& leak : ledger.debts_of(site)) {
      if (options.leak_check == LeakCheck::full || !leak.facts.is_reachable()) {
        findings.push_back(leak);
      }
    }
  }
  return findings;
}

}  // namespace

std::string plain_finding(const ledger::Ledger& ledger, const Finding& recorded) {
  const Finding finding = recorded.site == 0 ? recorded : ledger.completed(recorded);
  const auto [message, fix] = wording::put_in_words(finding);
  std::string text = fmt::format("{}: {}: {}\n", name_of(finding.severity), name_of(finding.kind),
                                 printable(message));
  for (const auto& [role, stack] : finding.stacks) {
    text += plain_stack(ledger, wording::title_of(finding.kind, finding.facts, role), stack);
  }
  return fmt::format("{}  fix: {}\n", text, printable(fix));
}

PlainReport make_plain_report(const ledger::Ledger& ledger, const Options& options) {
  PlainReport report;
  std::uint64_t errors = ledger.header.dropped_errors;
  for (const Finding& finding : with_leaks(ledger, options)) {
    report.text += plain_finding(ledger, finding) + "\n";
    errors += finding.severity == Severity::error ? 1 : 0;
    report.fails |= finding.severity == Severity::warning && options.fail_on_warning;
  }
  report.fails |= errors != 0;
  const bool simulated = (ledger.header.flags & ledger::kSimulated) != 0;
  report.text += fmt::format(
      "cuguard: {}; {} checked{}; plain report: no source lines, suppressions, limits or report "
      "files\n",
      counted(errors, "error"), counted(ledger.header.calls, "CUDA call"),
      simulated ? " on the simulated device" : "");
  return report;
}

}  // namespace cuguard::runtime
