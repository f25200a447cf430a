// Races between streams. The earlier operation's is called stream A, and the later one's stream B.

#include <fmt/format.h>

#include <array>

#include "model/stream_checks.hpp"
#include "report/wording/sentences.hpp"

namespace cuguard::wording {
namespace {

struct Side {
  std::string name;
  Work work;
  Action action;
  StreamKind kind;
  std::string_view stream;
  std::string_view stream_setter;
};

Side side_of(const Facts& facts, bool is_earlier) {
  const auto pick = [&](Fact earlier, Fact later) { return is_earlier ? earlier : later; };
  const std::string_view kernel = facts.text(pick(Fact::raced_kernel, Fact::kernel));
  const std::string_view call = facts.text(pick(Fact::raced_call, Fact::call));
  const auto kind = static_cast<StreamKind>(facts.number(pick(Fact::raced_stream, Fact::stream)));
  std::string_view stream = is_earlier ? "stream A" : "stream B";
  const bool is_another =
      is_earlier && facts.number(Fact::raced_stream) == facts.number(Fact::stream);
  if (kind == StreamKind::legacy) {
    stream = is_another ? "another context's default stream" : "the default stream";
  }
  if (kind == StreamKind::per_thread) {
    stream = is_another ? "another per-thread stream" : "the per-thread stream";
  }
  return {!kernel.empty() ? fmt::format("kernel {}", kernel)
                          : std::string(call.empty() ? "a node of the graph" : call),
          static_cast<Work>(facts.number(pick(Fact::raced_work, Fact::work))),
          static_cast<Action>(facts.number(pick(Fact::raced_action, Fact::action))),
          kind,
          stream,
          facts.text(pick(Fact::raced_stream_setter, Fact::stream_setter))};
}

std::string raced_memory(const Finding& finding, Action action) {
  const Facts& facts = finding.facts;
  const std::uint64_t size = facts.number(Fact::size);
  if (!facts.has(Fact::address)) return facts.has(Fact::handle) ? subject(facts) : "an array";
  if (!facts.has(Fact::offset)) {
    return fmt::format("{} B of device memory at {:#x}", size, facts.number(Fact::address));
  }
  std::string whole =
      facts.has(Fact::variable) ? "the device variable " + variable_name(facts) : subject(facts);
  if (finding.severity == Severity::warning || action == Action::frees || size == finding.bytes) {
    return whole;
  }
  const std::uint64_t first = facts.number(Fact::offset);
  return fmt::format("bytes {} to {} of {}", first, first + size - 1, whole);
}

// For an operation on a default stream that is likely to be meant for the other's.
std::string lack_of_stream(const Side& side, const Side& other) {
  if (!is_default(side.kind) || is_default(other.kind)) return {};
  if (side.work == Work::kernel) {
    return fmt::format("{} was not given a stream: launch it on {}", side.name, other.stream);
  }
  if (!side.stream_setter.empty()) {
    return fmt::format("{} was not given a stream: pass {} to {} first", side.name, other.stream,
                       side.stream_setter);
  }
  return fmt::format("{0} is not ordered with {1}: queue {2} on {1}{3}", side.stream, other.stream,
                     side.name, side.name.ends_with("Async") ? "" : ", in its Async form");
}

std::string fix_of_race(const Facts& facts, const Side& earlier, const Side& later) {
  if (facts.has(Fact::is_within_graph)) {
    return "make the first of these nodes depend on the second; in a capture, with cudaEventRecord "
           "on one stream and cudaStreamWaitEvent on the other";
  }
  const std::string wait =
      fmt::format("call cudaEventRecord on {} after {}, and cudaStreamWaitEvent on {} before {}",
                  earlier.stream, earlier.name, later.stream, later.name);
  if (facts.has(Fact::is_recorded_early)) {
    return fmt::format("the last event that {} waits for was recorded before {}: {}", later.stream,
                       earlier.name, wait);
  }
  if (later.action == Action::frees) {
    return fmt::format("free it on {}; or {}", earlier.stream, wait);
  }
  std::string lack = lack_of_stream(later, earlier);
  if (lack.empty()) lack = lack_of_stream(earlier, later);
  return lack.empty() ? wait : fmt::format("{}; or {}", lack, wait);
}

}  // namespace

Wording stream_race(const Finding& finding) {
  // By Action.
  constexpr std::array kDoes{"uses", "reads", "writes", "allocates", "frees"};
  constexpr std::array kMayDo{"may still be using", "may still be reading", "may still be writing",
                              "may not have allocated yet", "may be freeing"};
  const Facts& facts = finding.facts;
  const Side earlier = side_of(facts, true);
  const Side later = side_of(facts, false);
  const bool is_within_graph = facts.has(Fact::is_within_graph);
  const auto named = [&](const Side& side) {
    return is_within_graph ? side.name : fmt::format("{} on {}", side.name, side.stream);
  };
  return {fmt::format("{} {} {}, which {} {}{}{}", named(later),
                      kDoes.at(static_cast<std::size_t>(later.action)),
                      raced_memory(finding, later.action), named(earlier),
                      kMayDo.at(static_cast<std::size_t>(earlier.action)),
                      is_within_graph ? ": their graph has no path between them" : "",
                      finding.severity == Severity::warning
                          ? "; whether they touch the same bytes is not known"
                          : ""),
          fix_of_race(facts, earlier, later)};
}

}  // namespace cuguard::wording
