#include "report/labels.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/phrases.hpp"
#include "text/names.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

struct Labelled {
  Frames way;  // From the top frame outwards, and then the frames of packages inside it.
  Frames* label;
};

std::string describe_frame(const Frame* frame) {
  return fmt::format("{}{}", frame != nullptr ? short_name(frame->function) + " " : "",
                     describe_place(frame));
}

// The group's ways are the same before `depth`.
void tell_apart(const std::vector<const Labelled*>& group, std::size_t depth) {
  if (group.size() < 2) return;
  std::map<std::reference_wrapper<const Frame>, std::vector<const Labelled*>, std::less<Frame>>
      parts;
  bool has_one_ended = false;
  for (const Labelled* site : group) {
    has_one_ended |= depth >= site->way.size();
    if (depth < site->way.size()) parts[*site->way[depth]].push_back(site);
  }
  for (const auto& [frame, part] : parts) {
    if (depth != 0 && (parts.size() > 1 || has_one_ended)) {
      for (const Labelled* site : part) site->label->push_back(site->way[depth]);
    }
    tell_apart(part, depth + 1);
  }
}

}  // namespace

std::vector<Frames> label_sites(const std::vector<Unlabelled>& sites) {
  std::vector<Frames> labels(sites.size());
  std::vector<Labelled> all;
  all.reserve(sites.size());
  std::map<std::string, std::vector<const Labelled*>> alike;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    const Unlabelled& site = sites[i];
    Frames way = site.stack->shown;
    std::rotate(way.begin(), std::ranges::find(way, site.stack->top()), way.end());
    labels[i] = {site.stack->top()};
    alike[site.kind].push_back(&all.emplace_back(Labelled{std::move(way), &labels[i]}));
  }
  for (const auto& [name, group] : alike) tell_apart(group, 0);
  return labels;
}

std::string describe_label(const Frames& label) {
  std::vector<std::string> names;
  for (const Frame* frame : label) names.push_back(describe_frame(frame));
  return join(names, " <- ");
}

}  // namespace cuguard::report
