// The words for what sites hold: leaks, caches, live memory, growth and peaks.

#include <fmt/format.h>

#include "report/wording/sentences.hpp"
#include "text/quantities.hpp"
#include "text/signature.hpp"
#include "text/strings.hpp"

namespace cuguard::wording {
namespace {

// "3.9 MiB of device memory in 1000 blocks from cudaMalloc", "5 streams from cudaStreamCreate".
std::string amount(const Finding& finding) {
  const Facts& facts = finding.facts;
  const std::string name =
      facts.has(Fact::label) ? fmt::format(" named '{}'", facts.text(Fact::label)) : "";
  if (facts.has(Fact::is_tensor)) {
    return fmt::format("{} in {}{} from {}", format_bytes(finding.bytes),
                       counted(finding.count, "tensor"), name, facts.text(Fact::call));
  }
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

std::string describe_root(const Facts& facts) {
  const auto root = static_cast<Keeper>(facts.number(Fact::root));
  if (root == Keeper::thread_variable) return "a thread-local variable";
  if (root != Keeper::global) return "a thread's stack";
  return facts.has(Fact::variable) ? fmt::format("the global '{}'", global_name(facts))
                                   : fmt::format("a global of {}", facts.text(Fact::binary));
}

// "the global 'cache', through a heap block of 48 B".
std::string describe_way(const Facts& facts) {
  const std::string size = format_bytes(facts.number(Fact::keeper_size));
  std::string root = describe_root(facts);
  switch (static_cast<Keeper>(facts.number(Fact::keeper))) {
    case Keeper::heap_block:
      return fmt::format("{}, through a heap block of {}", root, size);
    case Keeper::mapping:
      return fmt::format("{}, through a mapping of {}", root, size);
    case Keeper::cuda_block:
      return fmt::format("{}, through a CUDA block of {}", root, size);
    case Keeper::handle:
      return root + ", through a library's handle";
    default:
      return root;
  }
}

std::string describe_reach(const Finding& finding) {
  const Facts& facts = finding.facts;
  if (facts.is_reachable()) return "; still reachable from " + describe_way(facts);
  if (!facts.is_unreachable()) return {};
  return fmt::format("; lost: nothing points to {}", finding.count > 1 ? "them" : "it");
}

std::string fix_for_leak(const Finding& finding) {
  const Facts& facts = finding.facts;
  const std::string release = fmt::format("release {} with {}", finding.count > 1 ? "each" : "it",
                                          facts.text(Fact::release));
  if (facts.is_unreachable()) {
    return release + " before its last pointer is overwritten or goes away, on every path";
  }
  if (facts.is_reachable() && facts.has(Fact::is_growing)) {
    return "put a limit on what is kept there, and when one is dropped, " + release;
  }
  if (finding.severity == Severity::note) return {};
  if (facts.is_reachable()) {
    return release + "; or, if it is kept on purpose, run with --leak-check lost";
  }
  if (!facts.has(Fact::is_claimed)) return release + ", on every path";
  return fmt::format("{}, on every path; or, if it is a cache that outlives the test, make it {}",
                     release, kWhileKept);
}

}  // namespace

std::string global_name(const Facts& facts) {
  const std::string name = demangle_entry(facts.text(Fact::variable));
  return replace_all(without_anonymous_namespaces(name), "[abi:cxx11]", "");
}

Wording leak(const Finding& finding) {
  const Facts& facts = finding.facts;
  if (facts.has(Fact::is_tensor)) {
    return {amount_was(finding) + " left behind",
            "drop the references that outlive the test: a global, a cache, or a result that keeps "
            "its autograd graph"};
  }
  Wording wording{
      fmt::format("{} never released{}{}", amount_was(finding), describe_reach(finding),
                  facts.has(Fact::is_growing) ? "; the site grew steadily through the run" : ""),
      fix_for_leak(finding)};
  if (!wording.fix.empty() && facts.has(Fact::is_driver_only)) {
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
  return {amount_was(finding) + " in use, in a process that has not run its exit handlers" +
              describe_reach(finding),
          ""};
}

Wording growth(const Finding& finding) {
  const char* how =
      finding.facts.has(Fact::is_between_runs) ? "by" : "steadily through the run, to";
  return {fmt::format("this site grew {} {}{}", how, amount(finding), describe_reach(finding)),
          "if it should not grow, release what each round adds, or drop the references that keep "
          "it alive"};
}

Wording over_budget(const Finding& finding) {
  const std::uint64_t limit = finding.facts.number(Fact::limit);
  return {fmt::format("the peak of {} is {} above the {} that --max-peak allows{}",
                      format_bytes(finding.bytes), format_bytes(finding.bytes - limit),
                      format_bytes(limit), pool_figures(finding.facts)),
          "make the largest holders smaller, or release them before the others are allocated"};
}

}  // namespace cuguard::wording
