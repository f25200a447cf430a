#include "report/growth.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "report/json.hpp"
#include "report/phrases.hpp"
#include "report/stable_names.hpp"
#include "text/names.hpp"
#include "text/quantities.hpp"

namespace cuguard::report {
namespace {

using Sites = std::vector<const Site*>;

struct Group {
  Sites before;
  Sites after;
};

Change change_of(const Group& group) {
  Change change{group.after.empty() ? *group.before[0] : *group.after[0]};
  Site& site = change.site;
  site.live_bytes = site.live_count = site.peak_bytes = site.total_count = site.total_bytes = 0;
  for (const Site* part : group.after) {
    site.live_bytes += part->live_bytes;
    site.live_count += part->live_count;
    site.peak_bytes += part->peak_bytes;
    site.total_count += part->total_count;
    site.total_bytes += part->total_bytes;
  }
  const auto difference = [&](std::uint64_t Site::*figure) {
    std::uint64_t value = site.*figure;
    for (const Site* part : group.before) value -= part->*figure;
    return static_cast<std::int64_t>(value);
  };
  change.bytes = difference(&Site::live_bytes);
  change.count = difference(&Site::live_count);
  change.peak_bytes = difference(&Site::peak_bytes);
  return change;
}

// Pairs the sites off that have the same key, and leaves the others in `rest`.
void match(Group& rest, const std::function<std::string(const Stack&)>& key_of,
           std::vector<Change>& changes) {
  std::map<std::string, Group> groups;
  const auto key = [&](const Site* site) {
    return fmt::format("{}/{}/{}/{}", site->resource, site->api, site->label, key_of(*site->stack));
  };
  for (const Site* site : std::exchange(rest.before, {})) groups[key(site)].before.push_back(site);
  for (const Site* site : std::exchange(rest.after, {})) groups[key(site)].after.push_back(site);
  for (const auto& [name, group] : groups) {
    if (!group.before.empty() && !group.after.empty()) {
      changes.push_back(change_of(group));
      continue;
    }
    rest.before.insert(rest.before.end(), group.before.begin(), group.before.end());
    rest.after.insert(rest.after.end(), group.after.begin(), group.after.end());
  }
}

std::string exact_key(const Stack& stack) {
  std::string key;
  for (const Frame* frame : stack.shown) {
    key += fmt::format("{}{}{}\n", frame->function, describe_place(frame), frame->source);
  }
  return key;
}

std::string signed_bytes(std::int64_t bytes) {
  return bytes == 0 ? "" : (bytes < 0 ? "-" : "+") + format_bytes(std::abs(bytes));
}

}  // namespace

std::vector<Change> compare_sites(const std::vector<Site>& before, const std::vector<Site>& after) {
  Group rest;
  for (const Site& site : before) rest.before.push_back(&site);
  for (const Site& site : after) rest.after.push_back(&site);
  std::vector<Change> changes;
  match(rest, exact_key, changes);
  match(
      rest, [](const Stack& stack) { return stable_signature(stack, true); }, changes);
  match(
      rest, [](const Stack& stack) { return stable_signature(stack, false); }, changes);
  for (const Site* site : rest.before) changes.push_back(change_of({{site}, {}}));
  for (const Site* site : rest.after) changes.push_back(change_of({{}, {site}}));

  std::stable_sort(changes.begin(), changes.end(), [](const Change& a, const Change& b) {
    const auto rank = [](const Change& c) {
      return std::tuple(c.bytes, c.count, c.peak_bytes, c.site.live_bytes, c.site.live_count);
    };
    return rank(b) < rank(a);
  });
  return changes;
}

std::string render_changes(const std::vector<Change>& changes, std::size_t most) {
  constexpr std::string_view kRow = "{:>11} {:>8} {:>11} {:>8} {:>11}  {}\n";
  std::string text = fmt::format(kRow, "growth", "", "live", "count", "peak growth", "site");
  for (std::size_t i = 0; i < std::min(most, changes.size()); ++i) {
    const Change& change = changes[i];
    const Site& site = change.site;
    const Frame* top = site.stack->top();
    const std::string where =
        fmt::format("{}{}: {}{} from {}", top != nullptr ? short_name(top->function) + " " : "",
                    describe_place(top), site.resource,
                    site.label.empty() ? "" : " '" + site.label + "'", site.api);
    text += fmt::format(kRow, signed_bytes(change.bytes),
                        change.count != 0 ? fmt::format("{:+}", change.count) : "",
                        site.live_bytes != 0 ? format_bytes(site.live_bytes) : "", site.live_count,
                        signed_bytes(change.peak_bytes), printable(where));
  }
  return changes.size() > most
             ? fmt::format("{}({}; see --top)\n", text, counted(changes.size() - most, "more site"))
             : text;
}

std::string render_changes_as_json(const std::vector<Change>& changes, const Report& after,
                                   std::optional<double> seconds) {
  Json sites = Json::array();
  for (const Change& change : changes) {
    Json& json = sites.emplace_back(site_to_json(change.site));
    json["growth_bytes"] = change.bytes;
    json["growth_count"] = change.count;
    json["growth_peak_bytes"] = change.peak_bytes;
    json["stack"] = stack_to_json(*change.site.stack);
  }
  Json document{{"version", 1}};
  if (seconds) document["seconds"] = *seconds;
  document["summary"] = summary_to_json(after);
  document["sites"] = std::move(sites);
  return dump(document, seconds ? -1 : 2) + "\n";
}

}  // namespace cuguard::report
