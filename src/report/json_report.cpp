// Programs read these fields: add to them, and never rename or remove one.

#include "model/driver_needs.hpp"
#include "report/json.hpp"
#include "report/peaks.hpp"
#include "report/phrases.hpp"
#include "report/renderers.hpp"
#include "report/wording/wording.hpp"
#include "text/signature.hpp"

namespace cuguard::report {
namespace {

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

constexpr auto kFacts = std::to_array<std::pair<Fact, const char*>>({
    {Fact::call, "call"},
    {Fact::error, "status"},
    {Fact::kernel, "kernel"},
    {Fact::parameter, "parameter"},
    {Fact::operand, "operand"},
    {Fact::address, "address"},
    {Fact::offset, "offset"},
    {Fact::size, "size"},
    {Fact::block_address, "block_address"},
    {Fact::block_size, "block_size"},
    {Fact::limit, "limit"},
    {Fact::reserved_bytes, "reserved_bytes"},
    {Fact::tensor_bytes, "tensor_bytes"},
});

Json access_to_json(const Facts& facts) {
  constexpr std::array kKinds{"read", "write", "atomic"};
  Json json{{"kind", kKinds.at(facts.number(Fact::access) % kKinds.size())},
            {"space", facts.text(Fact::space)},
            {"size", facts.number(Fact::size)}};
  json["address"] = facts.has(Fact::address) ? Json(facts.number(Fact::address)) : Json();
  json["offset"] = facts.has(Fact::access_offset)
                       ? Json(static_cast<std::int64_t>(facts.number(Fact::access_offset)))
                       : Json();
  for (const auto& [fact, field] :
       {std::pair{Fact::thread, "thread"}, {Fact::thread_block, "block"}}) {
    const Triple place = Triple::unpack(facts.number(fact));
    json[field] = facts.has(fact) ? Json{place.x, place.y, place.z} : Json();
  }
  return json;
}

Json way_to_json(const Facts& facts) {
  constexpr std::array kKeepers{"global",  "thread-local", "stack", "heap-block",
                                "mapping", "cuda-block",   "handle"};
  const auto name = [&](Fact fact) { return kKeepers.at(facts.number(fact) % kKeepers.size()); };
  return {{"root", name(Fact::root)},
          {"variable", or_null(wording::global_name(facts))},
          {"module", or_null(std::string(facts.text(Fact::binary)))},
          {"kept_by", name(Fact::keeper)}};
}

Json kernels_to_json(const Report& report) {
  Json unchecked = Json::array();
  for (const auto& [symbol, kernel] : report.kernels) {
    if (kernel.omission == Omission::none) continue;
    unchecked.push_back({{"name", parse_signature(demangle(symbol)).name},
                         {"reason", wording::reason_for(kernel.omission)},
                         {"detail", or_null(kernel.detail)},
                         {"skipped", is_skipped(kernel.omission)}});
  }
  return {{"checked", report.kernels.size() - unchecked.size()},
          {"unchecked", std::move(unchecked)}};
}

Json pools_to_json(const PoolBytes& bytes) {
  return {{"tensor_bytes", bytes.tensors},
          {"reserved_bytes", bytes.reserved},
          {"outside_bytes", bytes.outside}};
}

Json checks_off_to_json(const Report& report) {
  Json checks = Json::array();
  for (const DriverNeedRow& row : kDriverNeeds) {
    if ((report.unmet_needs & bit_of(row.need)) == 0) continue;
    checks.push_back({{"name", row.name}, {"needs", name_of_release(row.release)}});
  }
  return checks;
}

Json frameworks_to_json(const Report& report) {
  Json json = Json::object();
  for (const auto& [name, view] : report.frameworks) {
    json[name] = view == PoolView::segments  ? "segments"
                 : view == PoolView::tensors ? "tensors"
                                             : "rounded tensors";
  }
  return json;
}

Json process_to_json(const Process& process) {
  const ledger::Header& header = process.header;
  Json json{{"pid", header.pid},
            {"host", process.host},
            {"rank", header.rank >= 0 ? Json(header.rank) : Json()},
            {"command", process.command},
            {"ending", describe_ending(process)},
            {"calls", header.calls},
            {"live_bytes", header.live_bytes},
            {"peak_bytes", header.peak_bytes},
            {"devices", Json::array()},
            {"pools", Json::array()},
            {"framework_pools", Json()}};
  if (!process.frameworks.empty()) {
    json["framework_pools"] = {{"frameworks", process.frameworks},
                               {"live", pools_to_json(process.pools_now)},
                               {"at_peak", pools_to_json(process.pools_at_peak)}};
  }
  for (const ledger::Device& device : process.devices) {
    json["devices"].push_back(
        {{"device", device.device},
         {"peak_bytes", device.peak_bytes},
         {"total_bytes", device.total_bytes},
         {"used_bytes", device.used_bytes},
         {"unattributed_bytes",
          device.used_bytes - std::min(device.used_bytes, device.attributed_bytes)}});
  }
  for (const ledger::Pool& pool : process.pools) {
    json["pools"].push_back({{"device", pool.device},
                             {"default", pool.is_default != 0},
                             {"reserved_bytes", pool.reserved_bytes},
                             {"used_bytes", pool.used_bytes}});
  }
  return json;
}

}  // namespace

Json finding_to_json(const Finding& finding) {
  Json json{{"kind", name_of(finding.kind)},
            {"severity", name_of(finding.severity)},
            {"message", finding.message},
            {"fix", finding.fix},
            {"count", finding.count}};
  if (finding.bytes != 0) json["bytes"] = finding.bytes;
  for (const auto& [fact, field] : kFacts) {
    // A cache's note adds up many calls.
    if (!finding.facts.has(fact) || finding.kind == Kind::cached) continue;
    std::visit([&, name = field](const auto& value) { json[name] = value; },
               finding.facts.all().at(fact));
  }
  if (finding.facts.has(Fact::access)) json["access"] = access_to_json(finding.facts);
  if (finding.facts.has(Fact::warp)) {
    const Triple block = Triple::unpack(finding.facts.number(Fact::thread_block));
    json["fault"] = {{"block", {block.x, block.y, block.z}},
                     {"warp", finding.facts.number(Fact::warp)}};
  }
  if (finding.facts.has(Fact::reachable)) json["reachable"] = finding.facts.is_reachable();
  if (finding.facts.is_reachable()) json["reached_from"] = way_to_json(finding.facts);
  if (!finding.owner.empty()) json["owner"] = finding.owner;
  if (!finding.ranks.empty()) json["ranks"] = finding.ranks;
  json["stack"] = Json::array();
  for (const TitledStack& entry : stacks_of(finding)) {
    json[std::string(entry.field)] = stack_to_json(*entry.stack);
  }
  for (std::size_t i = 1; i < finding.failed_at.size(); ++i) {
    json["also_failed_at"].push_back(stack_to_json(*finding.failed_at[i]));
  }
  for (const Holder& holder : finding.holders) {
    json["holders"].push_back({{"owner", holder.owner},
                               {"count", holder.count != 0 ? Json(holder.count) : Json()},
                               {"bytes", holder.bytes},
                               {"stack", stack_to_json(*holder.stack)}});
  }
  return json;
}

Json stack_to_json(const Stack& stack) {
  Json frames = Json::array();
  for (const Frame* frame : stack.shown) {
    // Field by field: a list in braces builds an array for each pair first.
    Json& json = frames.emplace_back();
    json["function"] = or_null(frame->function);
    json["file"] = or_null(frame->file);
    json["line"] = frame->line != 0 ? Json(frame->line) : Json();
    json["module"] = or_null(frame->module);
    if (frame->line == 0) json["offset"] = frame->offset;
    if (!frame->source.empty()) json["source"] = frame->source;
  }
  return frames;
}

Json site_to_json(const Site& site) {
  return {{"resource", site.resource},
          {"api", site.api},
          {"name", site.label},
          {"owner", site.owner},
          {"live_count", site.live_count},
          {"live_bytes", site.live_bytes},
          {"peak_bytes", site.peak_bytes},
          {"total_count", site.total_count},
          {"total_bytes", site.total_bytes},
          {"growing", site.is_growing}};
}

Json summary_to_json(const Report& report) {
  std::uint64_t peak = 0;
  Json processes = Json::array();
  for (const Process& process : report.processes) {
    peak = std::max(peak, process.header.peak_bytes);
    processes.push_back(process_to_json(process));
  }
  Json ranks = Json::array();
  for (const auto& [rank, bytes] : peak_by_rank(report)) {
    ranks.push_back({{"rank", rank}, {"peak_bytes", bytes}});
  }
  Json devices = Json::array();
  const RunMemory memory(report);
  for (const PhysicalDevice& device : physical_devices(report)) {
    const Peak together = memory.held_by(device.shares).peak;
    devices.push_back(
        {{"name", device.name}, {"peak_bytes", together.bytes}, {"processes", together.processes}});
  }
  Json suppressions = Json::array();
  for (const SuppressionUse& use : report.suppressions) {
    suppressions.push_back({{"place", use.place},
                            {"line", use.text},
                            {"findings", use.findings},
                            {"count", use.count},
                            {"bytes", use.bytes}});
  }
  return {{"text", summarize(report)},
          {"errors", report.count(Severity::error)},
          {"warnings", report.count(Severity::warning)},
          {"notes", report.count(Severity::note)},
          {"leaks", report.count_leaks()},
          {"leaked_bytes", report.leaked_bytes()},
          {"peak_bytes", peak},
          {"calls", report.calls},
          {"complete", report.gap.empty()},
          {"simulated", report.is_simulated},
          {"emulated", report.is_emulated},
          {"skipped_maths", report.skipped_maths},
          {"driver_only", report.driver_only},
          {"checks_off", checks_off_to_json(report)},
          {"frameworks", frameworks_to_json(report)},
          {"kernels", kernels_to_json(report)},
          {"forced_failures", report.reruns},
          {"dropped",
           {{"findings", report.dropped_findings},
            {"sites", report.dropped_sites},
            {"stacks", report.dropped_stacks},
            {"cut_stacks", report.cut_stacks}}},
          {"notices", notices_of(report)},
          {"suppressions", std::move(suppressions)},
          {"devices", std::move(devices)},
          {"ranks", std::move(ranks)},
          {"processes", std::move(processes)}};
}

std::string render_json(const Report& report) {
  Json findings = Json::array();
  for (const Finding& finding : report.findings) findings.push_back(finding_to_json(finding));
  return dump({{"version", 1},
               {"summary", summary_to_json(report)},
               {"findings", std::move(findings)}},
              2) +
         "\n";
}

}  // namespace cuguard::report
