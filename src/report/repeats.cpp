#include "report/repeats.hpp"

#include <algorithm>

#include "report/folding.hpp"

namespace cuguard::report {
namespace {

// Without their functions, which differ between a template's instances.
std::vector<Frame> lines_of(const Frames& frames) {
  std::vector<Frame> lines;
  for (const Frame* frame : frames) {
    Frame& line = lines.emplace_back(*frame);
    if (line.line != 0) line.function.clear();
  }
  return lines;
}

// The launch's frames up to the function that both provides the memory and launches the kernel.
Frames way_to_launch(const Finding& finding) {
  const Frames& launch = finding.stack->shown;
  // Shared and local memory come with the launch.
  const Frames& allocation = finding.facts.text(Fact::space) == "global"
                                 ? finding.stack_of(Role::allocated).shown
                                 : launch;
  const auto callers =
      std::mismatch(launch.rbegin(), launch.rend(), allocation.rbegin(), allocation.rend())
          .first.base();
  const auto top = std::ranges::find(launch, finding.stack->top());
  return {launch.begin(), top == launch.end() ? top : std::max(callers, top + 1)};
}

auto identity_of(const Finding& finding) {
  return std::tuple(finding.kind, accessed(finding.facts, finding.severity),
                    lines_of(finding.stack_of(Role::kernel).shown),
                    lines_of(without_packages(way_to_launch(finding))), finding.failed_at);
}

}  // namespace

void merge_repeats(std::vector<Finding>& findings) {
  std::vector<Finding> kept;
  std::map<decltype(identity_of(findings.front())), std::size_t> places;
  for (Finding& finding : findings) {
    if (finding.facts.use() == Use::kernel_access) {
      const auto [place, is_new] = places.try_emplace(identity_of(finding), kept.size());
      if (!is_new) {
        Finding& first = kept[place->second];
        first.count += finding.count;
        first.stand_for(finding);
        continue;
      }
    }
    kept.push_back(std::move(finding));
  }
  findings = std::move(kept);
}

}  // namespace cuguard::report
