#include "report/growth.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "report/json.hpp"
#include "report/labels.hpp"
#include "report/phrases.hpp"
#include "report/stable_names.hpp"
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
  static_cast<Usage&>(site) = {};
  for (const Site* part : group.after) site.add(*part);
  const auto difference = [&](std::uint64_t Usage::*figure) {
    std::uint64_t value = site.*figure;
    for (const Site* part : group.before) value -= part->*figure;
    return static_cast<std::int64_t>(value);
  };
  change.bytes = difference(&Site::live_bytes);
  change.count = difference(&Site::live_count);
  change.peak_bytes = difference(&Site::peak_bytes);
  change.peak_count = difference(&Site::peak_count);
  return change;
}

// Pairs the sites off that have the same key, and leaves the others in `rest`.
void match(Group& rest, const std::function<std::string(const Stack&)>& key_of,
           std::vector<Change>& changes) {
  std::map<std::string, Group> groups;
  const auto key = [&](const Site* site) { return site->kind() + key_of(*site->stack); };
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

  std::vector<Unlabelled> sites;
  sites.reserve(changes.size());
  for (const Change& change : changes) sites.push_back({change.site.stack, change.site.kind()});
  for (std::size_t i = 0; Frames & label : label_sites(sites)) {
    changes[i++].label = std::move(label);
  }

  std::stable_sort(changes.begin(), changes.end(), [](const Change& a, const Change& b) {
    const auto rank = [](const Change& c) {
      return std::tuple(c.bytes, c.count, c.peak_bytes, c.site.live_bytes, c.site.live_count);
    };
    return rank(b) < rank(a);
  });
  return changes;
}

std::vector<Finding> growth_findings(const std::vector<Change>& changes, const Report& after) {
  const bool has_finished = std::ranges::all_of(
      after.processes, [](const Process& process) { return process.header.has_finished(); });
  std::vector<Finding> findings;
  for (const Change& change : changes) {
    const Site& site = change.site;
    const auto [growth, rise] = site.is_memory ? std::pair(change.bytes, change.peak_bytes)
                                               : std::pair(change.count, change.peak_count);
    if (!site.is_judged || growth <= 0 || (!has_finished && rise <= 0)) continue;
    cuguard::Finding found(Kind::growth);
    found.count = std::max<std::int64_t>(change.count, 1);
    found.bytes = std::max<std::int64_t>(change.bytes, 0);
    found.with(Fact::call, site.api)
        .with(Fact::resource, site.resource)
        .with(Fact::label, site.label)
        .with(Fact::blocks, site.is_memory ? found.count : 0)
        .with_flag(Fact::is_between_runs);
    Finding& finding = findings.emplace_back();
    finding.take_over(std::move(found));
    finding.severity = Severity::error;
    finding.api = site.api;
    finding.stack = site.stack;
  }
  return findings;
}

std::string render_changes(const std::vector<Change>& changes, std::size_t most) {
  constexpr std::string_view kRow = "{:>11} {:>8} {:>11} {:>8} {:>11} {:>11}  {}\n";
  std::string text =
      fmt::format(kRow, "growth", "", "live", "count", "peak growth", "oldest", "site");
  for (std::size_t i = 0; i < std::min(most, changes.size()); ++i) {
    const Change& change = changes[i];
    const Site& site = change.site;
    const std::string where =
        fmt::format("{}: {}{} from {}", describe_label(change.label), site.resource,
                    site.label.empty() ? "" : " '" + site.label + "'", site.api);
    text +=
        fmt::format(kRow, signed_bytes(change.bytes),
                    change.count != 0 ? fmt::format("{:+}", change.count) : "",
                    site.live_bytes != 0 ? format_bytes(site.live_bytes) : "", site.live_count,
                    signed_bytes(change.peak_bytes),
                    site.live_count != 0 ? format_duration(site.oldest_age) : "", printable(where));
  }
  return changes.size() > most
             ? fmt::format("{}({}; see --top)\n", text, counted(changes.size() - most, "more site"))
             : text;
}

std::string render_changes_as_json(const std::vector<Change>& changes, const Report& after,
                                   std::optional<double> seconds,
                                   const std::vector<Finding>& failures) {
  Json sites = Json::array();
  for (const Change& change : changes) {
    Json& json = sites.emplace_back(site_to_json(change.site));
    json["growth_bytes"] = change.bytes;
    json["growth_count"] = change.count;
    json["growth_peak_bytes"] = change.peak_bytes;
    json["oldest_seconds"] = static_cast<double>(change.site.oldest_age) / 1e9;
    json["stack"] = stack_to_json(*change.site.stack);
  }
  Json document{{"version", 1}};
  if (seconds) document["seconds"] = *seconds;
  document["summary"] = summary_to_json(after);
  document["sites"] = std::move(sites);
  for (const Finding& finding : failures) document["findings"].push_back(finding_to_json(finding));
  return dump(document, seconds ? -1 : 2) + "\n";
}

}  // namespace cuguard::report
