// Finds the suppression that matches a finding. There may be as many of one as of the other.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "report/suppressions.hpp"

namespace cuguard::report {

class Suppressor {
 public:
  explicit Suppressor(std::vector<Suppression> suppressions);
  Suppressor(const Suppressor&) = delete;
  Suppressor& operator=(const Suppressor&) = delete;

  // The index of the first that matches.
  [[nodiscard]] std::optional<std::size_t> match(const Finding& finding) const;

  // Takes the findings that match out of the report, and counts them there.
  void apply(Report& report) const;

 private:
  using Indices = std::vector<std::size_t>;
  using Step = Suppression::Step;
  struct Node;
  struct Edge {
    std::string_view function;
    Node* next;
  };
  // By the function's bare name, or "*" for a pattern; and by the mark.
  using Edges = std::multimap<std::pair<std::string_view, std::string_view>, Edge>;

  // The stack patterns that start with the same steps.
  struct Node {
    Edges steps;
    Indices ends;
    // An optimizer turns a function's last call into a jump, which leaves no frame. So these have
    // the marked steps that come a few later, and the patterns that end there.
    Edges later_steps;
    Indices later_ends;
  };

  void add_stack(std::size_t index);
  [[nodiscard]] Indices matching_stacks(const Frames& frames, bool may_skip) const;
  static void follow(const Edges& edges, const Step& frame, std::vector<const Node*>& reached);
  const Indices& matching_globs(const std::string& text) const;

  std::vector<Suppression> suppressions_;
  std::deque<Node> nodes_{1};
  std::map<std::tuple<Node*, std::string_view, std::string_view>, Node*> children_;
  Indices globs_;
  mutable std::unordered_map<std::string, Indices> globs_by_text_;
};

}  // namespace cuguard::report
