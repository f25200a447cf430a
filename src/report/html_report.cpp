// Fills page/page.html with the run's data, which page/*.js then draw.

#include <fmt/core.h>

#include <unordered_map>

#include "report/json.hpp"
#include "report/phrases.hpp"
#include "report/renderers.hpp"
#include "report/timeline.hpp"
#include "text/quantities.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

constexpr std::string_view kPage =
#include "embedded/page.inc"
    ;

constexpr std::size_t kTimelineSteps = 512;

double seconds(std::uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

// Each frame is written once, and stacks are lists of indexes: 10,000 sites share most of theirs.
class FrameTable {
 public:
  Json indexes_of(const Stack& stack) {
    Json indexes = Json::array();
    for (const Frame* frame : stack.shown) indexes.push_back(index_of(frame));
    return indexes;
  }

  std::size_t index_of(const Frame* frame) {
    const auto [entry, is_new] = indexes_.try_emplace(frame, indexes_.size());
    if (is_new) {
      frames_.push_back({{"name", frame->function},
                         {"place", describe_place(frame)},
                         {"path", frame->file.empty() ? frame->module : frame->file},
                         {"source", frame->source}});
    }
    return entry->second;
  }

  Json take() { return std::move(frames_); }

 private:
  std::unordered_map<const Frame*, std::size_t> indexes_;
  Json frames_ = Json::array();
};

Json finding_for_page(const Finding& finding, const Timeline& timeline, FrameTable& frames) {
  Json stacks = Json::array();
  for (const TitledStack& entry : stacks_of(finding)) {
    stacks.push_back({{"title", entry.title}, {"frames", frames.indexes_of(*entry.stack)}});
  }
  for (const Holder& holder : finding.holders) {
    stacks.push_back(
        {{"title", fmt::format("{} held by {}", format_bytes(holder.bytes), holder.owner)},
         {"frames", frames.indexes_of(*holder.stack)}});
  }
  return {{"kind", name_of(finding.kind)},
          {"severity", name_of(finding.severity)},
          {"message", finding.message},
          {"fix", finding.fix},
          {"repeats", finding.api.empty() ? finding.count : 1},
          {"ranks", describe_ranks(finding.ranks)},
          {"time", finding.time >= timeline.start && finding.time != 0
                       ? Json(seconds(finding.time - timeline.start))
                       : Json()},
          {"stacks", std::move(stacks)}};
}

Json site_for_page(const Site& site, FrameTable& frames) {
  Json json = site_to_json(site);
  json["on_device"] = site.is_on_device;
  json["bytes_at_peak"] = site.bytes_at_peak;
  json["age"] = seconds(site.oldest_age);
  json["top"] = site.stack->top() != nullptr ? Json(frames.index_of(site.stack->top())) : Json();
  json["frames"] = frames.indexes_of(*site.stack);
  return json;
}

}  // namespace

std::string render_html(const Report& report) {
  const Timeline timeline = make_timeline(report.processes, kTimelineSteps);
  FrameTable frames;
  Json data{{"summary", summary_to_json(report)},
            {"step", seconds(timeline.step)},
            {"series", Json::array()},
            {"findings", Json::array()},
            {"sites", Json::array()}};
  for (const auto& [key, bytes] : timeline.bytes) {
    data["series"].push_back(
        {{"label", fmt::format("GPU {} {}", key.first, name_of(key.second))}, {"bytes", bytes}});
  }
  for (const Finding& finding : report.findings) {
    data["findings"].push_back(finding_for_page(finding, timeline, frames));
  }
  for (const Site& site : report.sites) data["sites"].push_back(site_for_page(site, frames));
  data["frames"] = frames.take();
  // With no '<' in it, nothing in the data can end its script element.
  return replace_all(kPage, "{{data}}", replace_all(dump(data), "<", "\\u003c"));
}

}  // namespace cuguard::report
