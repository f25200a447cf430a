#include "report/suppressor.hpp"

#include <algorithm>

#include "report/stable_names.hpp"
#include "text/names.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

constexpr std::size_t kMostSkipped = 3;
constexpr std::string_view kAnyName = "*";

// For an overrun inside a kernel, also the stack at which a red zone would have shown it.
std::vector<const Stack*> stacks_to_match(const Finding& finding) {
  if (finding.kind == Kind::stream_race) return {finding.stack, &finding.stack_of(Role::raced)};
  if (!finding.other_stacks.contains(Role::kernel)) return {finding.stack};
  std::vector stacks{finding.stack, &finding.stack_of(Role::kernel)};
  if (finding.kind == Kind::buffer_overrun) {
    stacks.push_back(&finding.stack_of(
        finding.other_stacks.contains(Role::freed) ? Role::freed : Role::allocated));
  }
  return stacks;
}

}  // namespace

Suppressor::Suppressor(std::vector<Suppression> suppressions)
    : suppressions_(std::move(suppressions)) {
  for (std::size_t index = 0; index < suppressions_.size(); ++index) {
    if (suppressions_[index].steps.empty()) {
      globs_.push_back(index);
    } else {
      add_stack(index);
    }
  }
}

void Suppressor::add_stack(std::size_t index) {
  const std::vector<Step>& steps = suppressions_[index].steps;
  std::vector<Node*> path{&nodes_.front()};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto& [function, mark] = steps[i];
    Node*& next = children_[{path.back(), function, mark}];
    if (next == nullptr) {
      next = &nodes_.emplace_back();
      const std::string_view name = contains(function, "*") ? kAnyName : bare_name(function);
      const Edges::value_type edge{{name, mark}, {function, next}};
      path.back()->steps.insert(edge);
      // Fewer rounds of a recursion are another stack.
      for (std::size_t skipped = 1; !mark.empty() && skipped <= std::min(i, kMostSkipped) &&
                                    steps[i - skipped].function != function;
           ++skipped) {
        path[i - skipped]->later_steps.insert(edge);
      }
    }
    path.push_back(next);
  }
  path.back()->ends.push_back(index);
  for (std::size_t kept = steps.size() - 1;
       kept != 0 && kept + kMostSkipped >= steps.size() && !steps[kept - 1].mark.empty(); --kept) {
    path[kept]->later_ends.push_back(index);
  }
}

void Suppressor::follow(const Edges& edges, const Step& frame, std::vector<const Node*>& reached) {
  const std::string_view bare = bare_name(frame.function);
  // An inlined function may have lost its scopes, in the build of the frame or in that of the step.
  const auto fits = [&](const Edges::value_type& edge) {
    const auto& [name, mark] = edge.first;
    const bool is_sure =
        !frame.mark.empty() || bare == frame.function || name == edge.second.function;
    return matches_glob(edge.second.function, frame.function) ||
           (name != kAnyName && !mark.empty() && is_sure);
  };
  const auto take = [&](std::string_view name, std::optional<std::string_view> mark) {
    for (auto edge = edges.lower_bound({name, mark.value_or("")});
         edge != edges.end() && edge->first.first == name && (!mark || edge->first.second == mark);
         ++edge) {
      if (fits(*edge)) reached.push_back(edge->second.next);
    }
  };
  for (const std::string_view name : {bare, kAnyName}) {
    // Where the sources are not at hand, the functions alone must do.
    take(name, frame.mark.empty() ? std::nullopt : std::optional<std::string_view>(""));
    if (!frame.mark.empty()) take(name, frame.mark);
  }
}

Suppressor::Indices Suppressor::matching_stacks(const Frames& frames, bool may_skip) const {
  Indices found;
  std::vector<const Node*> nodes{&nodes_.front()};
  bool is_marked = false;
  for (std::size_t i = 0; i < frames.size() && !nodes.empty(); ++i) {
    const Step frame{stable_name(*frames[i]), line_mark(*frames[i])};
    is_marked = !frame.mark.empty();
    for (const Node* node : std::exchange(nodes, {})) {
      follow(node->steps, frame, nodes);
      if (may_skip && is_marked) follow(node->later_steps, frame, nodes);
    }
    std::ranges::sort(nodes);
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    for (const Node* node : nodes) found.insert(found.end(), node->ends.begin(), node->ends.end());
  }
  if (!may_skip || !is_marked) return found;
  for (const Node* node : nodes) {
    found.insert(found.end(), node->later_ends.begin(), node->later_ends.end());
  }
  return found;
}

const Suppressor::Indices& Suppressor::matching_globs(const std::string& text) const {
  const auto [entry, is_new] = globs_by_text_.try_emplace(text);
  if (is_new) {
    std::ranges::copy_if(globs_, std::back_inserter(entry->second), [&](std::size_t index) {
      return matches_glob(suppressions_[index].glob, text);
    });
  }
  return entry->second;
}

std::optional<std::size_t> Suppressor::match(const Finding& finding) const {
  std::optional<std::size_t> first;
  const auto consider = [&](const Indices& indices) {
    for (const std::size_t index : indices) {
      const std::optional<Kind>& kind = suppressions_[index].kind;
      if (!kind || counts_as(finding.kind, *kind)) first = std::min(first.value_or(index), index);
    }
  };
  const auto consider_text = [&](const std::string& text) {
    if (!text.empty() && !globs_.empty()) consider(matching_globs(text));
  };
  consider(matching_globs(finding.api));
  consider_text(finding.owner);
  for (const Stack* stack : stacks_to_match(finding)) {
    for (const Frame* frame : stack->all) {
      for (const auto* text : {&frame->function, &frame->file, &frame->module}) {
        consider_text(*text);
      }
    }
    if (nodes_.size() == 1) continue;
    consider(matching_stacks(stack->shown, false));
    if (!first) consider(matching_stacks(stack->shown, true));
  }
  return first;
}

void Suppressor::apply(Report& report) const {
  for (const Suppression& each : suppressions_) {
    report.suppressions.push_back({each.place, each.text});
  }
  std::erase_if(report.findings, [&](const Finding& finding) {
    const std::optional<std::size_t> index = match(finding);
    if (!index) return false;
    SuppressionUse& use = report.suppressions[*index];
    ++use.findings;
    use.count += finding.count;
    use.bytes += finding.bytes;
    return true;
  });
}

}  // namespace cuguard::report
