#include "report/site_findings.hpp"

#include <fmt/core.h>

#include "text/quantities.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

// "3.9 MiB of device memory in 1000 blocks from cudaMalloc", "5 streams from cudaStreamCreate".
std::string amount(const Finding& finding, const Tally& tally) {
  const std::string name = tally.label.empty() ? "" : fmt::format(" named '{}'", tally.label);
  if (tally.is_memory) {
    return fmt::format("{} of {}{}{} from {}", format_bytes(finding.bytes), tally.resource, name,
                       finding.count > 1 ? " in " + counted(finding.count, "block") : "",
                       finding.api);
  }
  const std::uint64_t bytes = finding.bytes + tally.handle_bytes;
  return fmt::format("{}{} from {}{}", counted(finding.count, tally.resource), name, finding.api,
                     bytes != 0 ? fmt::format(" (holding {})", format_bytes(bytes)) : "");
}

std::string holdings(const Finding& finding, const Tally& tally) {
  std::vector<std::string> parts;
  if (tally.blocks != 0) {
    parts.push_back(
        fmt::format("{} in {}", format_bytes(finding.bytes), counted(tally.blocks, "block")));
  }
  if (finding.count > tally.blocks) {
    parts.push_back(counted(finding.count - tally.blocks, "object"));
  }
  return join(parts, " and ");
}

}  // namespace

bool grows_steadily(const ledger::Site& site, std::uint64_t calls) {
  // A pool grows in few, large steps. In a short run, or of objects, that many are just set-up.
  const std::uint64_t least_rises = calls >= 1000 && site.peak_bytes != 0 ? 8 : 16;
  const std::uint64_t span = site.last_rise - site.first_rise;
  return site.rises >= least_rises && span >= calls / 3 && site.longest_pause <= span / 4;
}

void put_in_words(Finding& finding, const Tally& tally) {
  const bool is_plural = !tally.is_memory && finding.count != 1;
  switch (finding.kind) {
    case Kind::leak:
      finding.message =
          fmt::format("{}{} never released{}", amount(finding, tally), is_plural ? " were" : " was",
                      tally.is_growing ? "; the site grew steadily through the run" : "");
      finding.fix = fmt::format("release {} with {}, on every path",
                                finding.count > 1 ? "each" : "it", tally.release);
      if (tally.is_driver_only) {
        finding.fix +=
            " (only the driver's side of this binary's calls was seen: use the runtime's "
            "equivalent, and note that a release in a global destructor looks like a leak)";
      }
      break;
    case Kind::still_live:
      finding.message = fmt::format("{}{} in use, in a process that has not run its exit handlers",
                                    amount(finding, tally), is_plural ? " were" : " was");
      break;
    case Kind::growth:
      finding.message =
          fmt::format("this site grew steadily through the run, to {}", amount(finding, tally));
      finding.fix =
          "if it should not grow, release what each round adds, or drop the references that keep "
          "it alive";
      break;
    default:
      finding.message =
          fmt::format("{} keeps {} for its own use", finding.owner, holdings(finding, tally));
      break;
  }
}

}  // namespace cuguard::report
