// The words for what sites hold: leaks, caches, live memory and growth.

#include <fmt/core.h>

#include "report/wording/sentences.hpp"
#include "text/quantities.hpp"
#include "text/strings.hpp"

namespace cuguard::wording {
namespace {

// "3.9 MiB of device memory in 1000 blocks from cudaMalloc", "5 streams from cudaStreamCreate".
std::string amount(const Finding& finding) {
  const Facts& facts = finding.facts;
  const std::string name =
      facts.has(Fact::label) ? fmt::format(" named '{}'", facts.text(Fact::label)) : "";
  if (facts.number(Fact::blocks) != 0) {
    return fmt::format(
        "{} of {}{}{} from {}", format_bytes(finding.bytes), facts.text(Fact::resource), name,
        finding.count > 1 ? " in " + counted(finding.count, "block") : "", facts.text(Fact::call));
  }
  const std::uint64_t bytes = finding.bytes + facts.number(Fact::handle_bytes);
  return fmt::format("{}{} from {}{}", counted(finding.count, facts.text(Fact::resource)), name,
                     facts.text(Fact::call),
                     bytes != 0 ? fmt::format(" (holding {})", format_bytes(bytes)) : "");
}

std::string amount_was(const Finding& finding) {
  const bool is_plural = finding.facts.number(Fact::blocks) == 0 && finding.count != 1;
  return amount(finding) + (is_plural ? " were" : " was");
}

}  // namespace

Wording leak(const Finding& finding) {
  const Facts& facts = finding.facts;
  Wording wording{
      fmt::format("{} never released{}", amount_was(finding),
                  facts.has(Fact::is_growing) ? "; the site grew steadily through the run" : ""),
      fmt::format("release {} with {}, on every path", finding.count > 1 ? "each" : "it",
                  facts.text(Fact::release))};
  if (facts.has(Fact::is_driver_only)) {
    wording.fix +=
        " (only the driver's side of this binary's calls was seen: use the runtime's equivalent, "
        "and note that a release in a global destructor looks like a leak)";
  }
  return wording;
}

Wording cached(const Finding& finding) {
  const Facts& facts = finding.facts;
  const std::uint64_t blocks = facts.number(Fact::blocks);
  std::vector<std::string> parts;
  if (blocks != 0) {
    parts.push_back(fmt::format("{} in {}", format_bytes(finding.bytes), counted(blocks, "block")));
  }
  if (finding.count > blocks) parts.push_back(counted(finding.count - blocks, "object"));
  return {fmt::format("{} keeps {} for its own use", facts.text(Fact::owner), join(parts, " and ")),
          ""};
}

Wording still_live(const Finding& finding) {
  return {amount_was(finding) + " in use, in a process that has not run its exit handlers", ""};
}

Wording growth(const Finding& finding) {
  return {"this site grew steadily through the run, to " + amount(finding),
          "if it should not grow, release what each round adds, or drop the references that keep "
          "it alive"};
}

}  // namespace cuguard::wording
