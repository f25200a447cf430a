#include "scripted_ledger.hpp"

#include <set>

namespace cuguard::test {
namespace {

using Block = ScriptedLedger::Block;
using Time = ScriptedLedger::Time;

constexpr auto kUrgent = ledger::Priority::urgent;

bool is_live_at(const Block& block, Time time) {
  return block.from <= time && time < block.until.value_or(Time::max());
}

// The most that is live from `from` until before `to`, and when.
template <class IsCounted>
std::pair<std::uint64_t, Time> most_of(const std::vector<Block>& blocks,
                                       const IsCounted& is_counted, Time from = {},
                                       Time to = Time::max()) {
  std::set<Time> moments{from};
  for (const Block& block : blocks) {
    if (block.from > from && block.from < to) moments.insert(block.from);
  }
  std::pair<std::uint64_t, Time> most{};
  for (const Time moment : moments) {
    std::uint64_t bytes = 0;
    for (const Block& block : blocks) {
      bytes += is_counted(block) && is_live_at(block, moment) ? block.bytes : 0;
    }
    if (bytes > most.first) most = {bytes, moment};
  }
  return most;
}

}  // namespace

ScriptedLedger::ScriptedLedger(int rank, Time start, Time end) : start_(start) {
  // Sources are quoted only if they are older than the run.
  static const Time kJobStart = std::chrono::system_clock::now().time_since_epoch();
  header().rank = rank;
  header().pid = 5000 + rank;
  header().started = (kJobStart + start).count();
  header().last_time = since_start(end);
  header().ending = ledger::Ending::exited;
  header().host = text("node1");
  header().command = text("./train --epochs 90");
  header().calls = 1000;
}

ledger::TextId ScriptedLedger::text(std::string_view words) {
  return appender_.add_text(words, kUrgent);
}

StackId ScriptedLedger::stack(const std::vector<Place>& places, bool is_in_kernel) {
  using ledger::NamedFrame;
  std::vector<NamedFrame> frames;
  frames.reserve(places.size());
  for (const Place& place : places) {
    frames.push_back({text(place.function), text(place.file), place.line,
                      is_in_kernel ? NamedFrame::kKernel : NamedFrame::kPython});
  }
  appender_.add(ledger::Type::stack, kUrgent,
                ledger::Stack{0, 0, static_cast<std::uint32_t>(frames.size())},
                ledger::bytes_of<NamedFrame>(frames));
  return appender_.count(ledger::Type::stack);
}

SiteId ScriptedLedger::hold(const Block& block) {
  const bool is_pinned = block.space == Space::pinned;
  ledger::Site site{};
  site.resource = text(std::string(name_of(block.space)) + " memory");
  site.api = text(is_pinned ? "cudaMallocHost" : "cudaMalloc");
  site.release = text(is_pinned ? "cudaFreeHost" : "cudaFree");
  site.stack = block.stack;
  site.device = block.device;
  site.space = block.space;
  site.is_memory = 1;
  site.total_count = site.peak_count = 1;
  site.total_bytes = site.peak_bytes = block.bytes;
  site.live_count = site.owed_count = block.until ? 0 : 1;
  site.live_bytes = site.owed_bytes = block.until ? 0 : block.bytes;
  site.oldest = since_start(block.from);
  blocks_.push_back(block);
  sites_.push_back(appender_.add(ledger::Type::site, kUrgent, site));
  return appender_.count(ledger::Type::site);
}

void ScriptedLedger::find(const cuguard::Finding& finding, Time time) {
  using ledger::StoredFact;
  std::vector<StoredFact> facts;
  for (const auto& [fact, value] : finding.facts.all()) {
    const auto* words = std::get_if<std::string>(&value);
    facts.push_back({words != nullptr ? StoredFact::kText : StoredFact::kNumber,
                     static_cast<std::uint32_t>(fact),
                     words != nullptr ? text(*words) : std::get<std::uint64_t>(value)});
  }
  for (const auto& [role, stack] : finding.stacks) {
    facts.push_back({StoredFact::kStack, static_cast<std::uint32_t>(role), stack});
  }
  ledger::StoredFinding stored{};
  stored.kind = finding.kind;
  stored.severity = finding.severity;
  stored.fact_count = facts.size();
  stored.count = finding.count;
  stored.bytes = finding.bytes;
  stored.time = since_start(time);
  appender_.add(ledger::Type::finding, kUrgent, stored,
                std::string(ledger::bytes_of<StoredFact>(facts)) +
                    std::string(ledger::bytes_of<Holding>(finding.holdings)));
}

void ScriptedLedger::add_series(int device, Space space) {
  const auto is_counted = [&](const Block& block) {
    return block.device == device && block.space == space;
  };
  ledger::Series series{device, space, {}, 10'000, 0, 0, {}};
  while (header().last_time >= series.bucket_width * ledger::Series::kBuckets) {
    series.bucket_width *= 2;
  }
  series.last_bucket = header().last_time / series.bucket_width;
  series.bytes = most_of(blocks_, is_counted, start_ + Time(header().last_time)).first;
  for (std::uint64_t bucket = 0; bucket <= series.last_bucket; ++bucket) {
    const Time from = start_ + Time(bucket * series.bucket_width);
    series.highest.at(bucket) =
        most_of(blocks_, is_counted, from, from + Time(series.bucket_width)).first;
  }
  appender_.add(ledger::Type::series, kUrgent, series);
}

void ScriptedLedger::add_device(int device) {
  const auto is_counted = [&](const Block& block) {
    return block.device == device && is_on_device(block.space);
  };
  const std::uint64_t peak = most_of(blocks_, is_counted).first;
  constexpr std::uint64_t kTotal = std::uint64_t{80} << 30;
  constexpr std::uint64_t kContext = std::uint64_t{500} << 20;
  appender_.add(
      ledger::Type::device, kUrgent,
      ledger::Device{device, identities_[device], 0, peak, kTotal, peak + kContext, peak});
}

std::string ScriptedLedger::finish() {
  const auto [peak, peak_time] =
      most_of(blocks_, [](const Block& block) { return is_on_device(block.space); });
  header().peak_bytes = peak;
  std::set<std::pair<int, Space>> series;
  std::set<int> devices;
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    const Block& block = blocks_[i];
    sites_[i]->bytes_at_peak = is_live_at(block, peak_time) ? block.bytes : 0;
    series.emplace(block.device, block.space);
    if (!is_on_device(block.space)) continue;
    devices.insert(block.device);
    header().live_bytes += sites_[i]->live_bytes;
  }
  for (const auto& [device, space] : series) add_series(device, space);
  for (const int device : devices) add_device(device);
  return {appender_.storage().data(), header().used};
}

}  // namespace cuguard::test
