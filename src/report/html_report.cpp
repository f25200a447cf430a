// Fills page/page.html with the run's data, which page/*.js then draw. page/types.d.ts describes
// it.

#include <fmt/format.h>

#include <unordered_map>

#include "report/json.hpp"
#include "report/labels.hpp"
#include "report/phrases.hpp"
#include "report/renderers.hpp"
#include "report/timeline.hpp"
#include "text/names.hpp"
#include "text/quantities.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

constexpr std::string_view kPage =
#include "embedded/page.inc"
    ;

constexpr std::size_t kTimelineSteps = 512;

double seconds(std::uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

// Null for a time that is not known, or is of another run.
Json time_into_run(std::uint64_t time, const RunMemory& memory) {
  const bool is_in_run = time != 0 && time >= memory.start() && time <= memory.end();
  return is_in_run ? Json(seconds(time - memory.start())) : Json();
}

// Each frame is written once, and stacks are lists of indexes: 10,000 sites share most of theirs.
class FrameTable {
 public:
  Json indexes_of(std::span<const Frame* const> frames) {
    Json indexes = Json::array();
    for (const Frame* frame : frames) indexes.push_back(index_of(frame));
    return indexes;
  }

  Json top_of(const Stack& stack) {
    return stack.top() != nullptr ? Json(index_of(stack.top())) : Json();
  }

  Json take() { return std::move(frames_); }

 private:
  std::size_t index_of(const Frame* frame) {
    const auto [entry, is_new] = indexes_.try_emplace(frame, indexes_.size());
    if (is_new) {
      frames_.push_back({{"name", frame->function},
                         {"short_name", short_name(frame->function)},
                         {"place", describe_place(frame)},
                         {"path", frame->file.empty() ? frame->module : frame->file},
                         {"source", frame->source}});
    }
    return entry->second;
  }

  std::unordered_map<const Frame*, std::size_t> indexes_;
  Json frames_ = Json::array();
};

Json finding_for_page(const Finding& finding, const RunMemory& memory, FrameTable& frames) {
  Json stacks = Json::array();
  const auto add = [&](std::string_view field, const std::string& title, const Stack& stack) {
    Json& json = stacks.emplace_back();
    json["field"] = field;
    json["title"] = title;
    json["top"] = frames.top_of(stack);
    json["frames"] = frames.indexes_of(stack.shown);
  };
  // The stack of a peak is that of its first holder.
  if (finding.kind != Kind::over_budget) {
    for (const TitledStack& entry : stacks_of(finding)) add(entry.field, entry.title, *entry.stack);
  }
  for (const Holder& holder : finding.holders) {
    const std::string blocks = holder.count != 0 ? " in " + counted(holder.count, "block") : "";
    add("holders", fmt::format("{}{} held by {}", format_bytes(holder.bytes), blocks, holder.owner),
        *holder.stack);
  }
  const bool is_of_rerun = finding.processes.empty() && !finding.failed_at.empty();
  const Facts& facts = finding.facts;
  return {{"kind", name_of(finding.kind)},
          {"severity", name_of(finding.severity)},
          {"message", finding.message},
          {"fix", finding.fix},
          {"repeats", finding.is_about_a_site() ? 1 : finding.count},
          {"reachable", facts.has(Fact::reachable) ? Json(facts.is_reachable()) : Json()},
          {"ranks", describe_ranks(finding.ranks)},
          {"processes", finding.processes},
          {"of_rerun", is_of_rerun},
          {"time", is_of_rerun ? Json() : time_into_run(finding.time, memory)},
          {"stacks", std::move(stacks)}};
}

Json site_for_page(const Site& site, const Frames& label, const Report& report,
                   FrameTable& frames) {
  Json usages = Json::array();
  for (const auto& [process, usage] : site.by_process) {
    // A site on several devices has the sum of its peaks on each.
    const std::uint64_t most =
        site.is_on_device ? report.processes.at(process).header.peak_bytes : UINT64_MAX;
    usages.push_back({process, usage.live_bytes, usage.live_count, std::min(usage.peak_bytes, most),
                      usage.bytes_at_peak, usage.total_count, seconds(usage.oldest_age),
                      usage.is_growing});
  }
  return {{"resource", site.resource},
          {"api", site.api},
          {"name", site.label},
          {"owner", site.owner},
          {"on_device", site.is_on_device},
          {"top", frames.top_of(*site.stack)},
          {"callers", frames.indexes_of(std::span(label).subspan(1))},
          {"frames", frames.indexes_of(site.stack->shown)},
          {"usages", std::move(usages)}};
}

Json line_for_page(const Line& line, const RunMemory& memory) {
  return {{"name", line.name},
          {"levels", line.levels},
          {"peak_bytes", line.peak.bytes},
          {"peak_time", time_into_run(line.peak.time, memory)},
          {"peak_processes", line.peak.processes}};
}

Json timeline_for_page(const Timeline& timeline, const RunMemory& memory) {
  const auto list_of = [&](const std::vector<Line>& lines) {
    Json list = Json::array();
    for (const Line& line : lines) list.push_back(line_for_page(line, memory));
    return list;
  };
  Json devices = Json::array();
  for (const DeviceLines& lines : timeline.devices) {
    devices.push_back({{"device", lines.device},
                       {"total", line_for_page(lines.total, memory)},
                       {"kinds", list_of(lines.kinds)}});
  }
  return {{"total", line_for_page(timeline.total, memory)},
          {"devices", std::move(devices)},
          {"on_host", list_of(timeline.on_host)}};
}

// What the summary's processes lack, in the same order.
Json processes_for_page(const Report& report, const Timelines& timelines) {
  const std::vector<std::string> names = process_names(report);
  Json processes = Json::array();
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Process& process = report.processes[i];
    processes.push_back({{"name", names[i]},
                         {"used_cuda", has_used_cuda(process)},
                         {"finished", process.header.has_finished()},
                         {"physical_devices", Json::object()},
                         {"timeline", timeline_for_page(timelines.of(i), timelines.memory())}});
  }
  for (std::size_t i = 0; i < timelines.devices().size(); ++i) {
    for (const Share& share : timelines.devices()[i].shares) {
      processes[share.process]["physical_devices"][std::to_string(share.device->device)] = i;
    }
  }
  return processes;
}

}  // namespace

std::string render_html(const Report& report) {
  const Timelines timelines(report, kTimelineSteps);
  const RunMemory& memory = timelines.memory();
  FrameTable frames;
  Json data{{"summary", summary_to_json(report)},
            {"step", seconds(timelines.step())},
            {"steps", timelines.steps()},
            {"timeline", timeline_for_page(timelines.of(std::nullopt), memory)},
            {"processes", processes_for_page(report, timelines)},
            {"findings", Json::array()},
            {"sites", Json::array()},
            {"frames", Json::array()}};
  for (const Finding& finding : report.findings) {
    data["findings"].push_back(finding_for_page(finding, memory, frames));
  }
  std::vector<Unlabelled> unlabelled;
  for (const Site& site : report.sites) unlabelled.push_back({site.stack, site.kind()});
  for (std::size_t i = 0; const Frames& label : label_sites(unlabelled)) {
    data["sites"].push_back(site_for_page(report.sites[i++], label, report, frames));
  }
  data["frames"] = frames.take();
  // With no '<' in it, nothing in the data can end its script element.
  return replace_all(kPage, "{{data}}", replace_all(dump(data), "<", "\\u003c"));
}

}  // namespace cuguard::report
