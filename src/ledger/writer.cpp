#include "ledger/writer.hpp"

#include <unistd.h>

#include <algorithm>

#include "os/process.hpp"
#include "text/strings.hpp"

namespace cuguard::ledger {
namespace {

constexpr std::uint64_t kFirstBucketWidth = 10'000;

// Returns the record stored under `key`, and appends `first` if there is none yet.
template <class Key, class T>
T* find_or_add(Appender& appender, std::map<Key, T*>& known, const Key& key, Type type,
               const T& first) {
  T*& stored = known[key];
  if (stored == nullptr) stored = appender.add(type, Priority::urgent, first);
  return stored;
}

Device* find_device(Appender& appender, std::map<int, Device*>& known, int ordinal) {
  Device first{};
  first.device = ordinal;
  return find_or_add(appender, known, ordinal, Type::device, first);
}

void advance(Series& series, std::uint64_t time) {
  auto& highest = series.highest;
  while (time >= series.bucket_width * Series::kBuckets) {
    for (std::size_t i = 0; i <= series.last_bucket / 2; ++i) {
      const bool has_pair = 2 * i < series.last_bucket;
      highest[i] = std::max(highest[2 * i], has_pair ? highest[2 * i + 1] : series.bytes);
    }
    series.last_bucket /= 2;
    series.bucket_width *= 2;
  }
  while (time >= series.bucket_width * (series.last_bucket + 1)) {
    highest[series.last_bucket + 1] = series.bytes;
    ++series.last_bucket;
  }
}

void change_series(Series* series, std::uint64_t change, std::uint64_t time) {
  if (series == nullptr) return;
  advance(*series, time);
  series->bytes += change;
  std::uint64_t& highest = series->highest[series->last_bucket];
  highest = std::max(highest, series->bytes);
}

void note_rise(Site& site, std::uint64_t calls) {
  if (site.rises++ == 0) {
    site.first_rise = calls;
  } else {
    site.longest_pause = std::max(site.longest_pause, calls - site.last_rise);
  }
  site.last_rise = calls;
}

std::vector<StoredFact> store_facts(Appender& appender, const Finding& finding) {
  std::vector<StoredFact> stored;
  for (const auto& [fact, value] : finding.facts.all()) {
    const auto key = static_cast<std::uint32_t>(fact);
    if (const auto* text = std::get_if<std::string>(&value)) {
      stored.push_back({StoredFact::kText, key, appender.add_text(*text, Priority::urgent)});
    } else {
      stored.push_back({StoredFact::kNumber, key, std::get<std::uint64_t>(value)});
    }
  }
  for (const auto& [role, stack] : finding.stacks) {
    stored.push_back({StoredFact::kStack, static_cast<std::uint32_t>(role), stack});
  }
  return stored;
}

}  // namespace

Writer::Writer(Storage storage, std::uint32_t flags)
    : path_(storage.path()), records_(std::move(storage)), header_(records_->appender.header()) {
  const auto records = records_.lock();
  header_.flags = flags;
  header_.rank = rank_in_job();
  header_.start_ticks = status_of_process(getpid()).value_or(ProcessStatus{}).start_ticks;
  header_.pid = getpid();
  header_.started =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  header_.host = records->appender.add_text(host_name(), Priority::urgent);
  constexpr std::size_t kLongestCommand = 4096;
  const std::string command = join(own_arguments(), " ").substr(0, kLongestCommand);
  header_.command = records->appender.add_text(command, Priority::urgent);
  records->appender.storage().publish();
  sites_.push_back({});
}

ModuleId Writer::add_module(std::string_view path, std::string_view identity) {
  const auto records = records_.lock();
  Appender& appender = records->appender;
  const Module module{appender.add_text(path, Priority::urgent),
                      appender.add_text(identity, Priority::urgent)};
  const bool stored = appender.add(Type::module, Priority::urgent, module) != nullptr;
  return stored ? appender.count(Type::module) : 0;
}

StackId Writer::add_stack(std::span<const NativeFrame> native, std::span<const PythonFrame> python,
                          std::uint64_t fingerprint) {
  const auto records = records_.lock();
  Appender& appender = records->appender;
  if (std::max(native.size(), python.size()) >= kDepthLimit) ++header_.cut_stacks;
  std::string tail(bytes_of(native));
  for (const PythonFrame& frame : python) {
    const NamedFrame stored{appender.add_text(frame.function, Priority::routine),
                            appender.add_text(frame.file, Priority::routine), frame.line,
                            frame.is_entry ? NamedFrame::kPythonEntry : NamedFrame::kPython};
    tail += bytes_of(std::span(&stored, 1));
  }
  const Stack stack{fingerprint, static_cast<std::uint32_t>(native.size()),
                    static_cast<std::uint32_t>(python.size())};
  if (appender.add(Type::stack, Priority::routine, stack, tail) != nullptr) {
    return appender.count(Type::stack);
  }
  ++header_.dropped_stacks;
  return 0;
}

StackId Writer::add_kernel_stack(std::span<const KernelFrame> frames) {
  const auto records = records_.lock();
  Appender& appender = records->appender;
  std::string tail;
  for (const KernelFrame& frame : frames) {
    const NamedFrame stored{appender.add_text(frame.function, Priority::urgent),
                            appender.add_text(frame.file, Priority::urgent), frame.line,
                            NamedFrame::kKernel};
    tail += bytes_of(std::span(&stored, 1));
  }
  StackId& id = records->kernel_stacks[tail];
  const Stack stack{0, 0, static_cast<std::uint32_t>(frames.size())};
  if (id == 0 && appender.add(Type::stack, Priority::urgent, stack, tail) != nullptr) {
    id = appender.count(Type::stack);
  }
  return id;
}

std::uint64_t Writer::now() {
  // The fine clock waits for every load that is under way. From here on a series' buckets are
  // wider than the coarse one's usual steps.
  constexpr std::int64_t kFineUntil = 2'600'000'000;
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  const std::chrono::nanoseconds coarse = std::chrono::seconds(time.tv_sec) +
                                          std::chrono::nanoseconds(time.tv_nsec) -
                                          start_.time_since_epoch();
  if (coarse.count() >= kFineUntil) return coarse.count();
  return std::min<std::uint64_t>(exact_time(), kFineUntil);
}

std::uint64_t Writer::exact_time() const {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start_).count();
}

Series* Writer::series_for(Records& records, int device, Space space) {
  const Series first{device, space, {}, kFirstBucketWidth, 0, 0, {}};
  return find_or_add(records.appender, records.series, {device, space}, Type::series, first);
}

SiteId Writer::store_site(Records& records, const SiteKey& key, Priority priority) {
  Appender& appender = records.appender;
  const Resource& resource = *key.resource;
  Site site{};
  site.resource = appender.add_text(resource.name, priority);
  site.api = appender.add_text(key.api, priority);
  site.release = appender.add_text(resource.release_for(key.layer), priority);
  site.label = appender.add_text(key.label, priority);
  site.stack = key.stack;
  site.device = key.device;
  site.space = resource.space;
  site.holder = key.holder;
  site.is_memory = resource.releaser == Releaser::destroy ? 0 : 1;
  Counters counters{appender.add(Type::site, priority, site), nullptr, nullptr};
  if (counters.site == nullptr) return 0;

  if (is_on_device(site.space)) {
    counters.device = find_device(appender, records.devices, key.device);
  }
  if (site.space != Space::none) counters.series = series_for(records, key.device, site.space);
  sites_.push_back(counters);
  return appender.count(Type::site);
}

SiteId Writer::add_site(const SiteKey& key) {
  const auto records = records_.lock();
  if (last_resort_site_ == 0) {
    // Counts whatever finds no room for a site later, so that totals stay right.
    static constexpr Resource kUnrecorded{"unrecorded resource", "its release function"};
    last_resort_site_ = store_site(*records, {&kUnrecorded, "unrecorded calls"}, Priority::urgent);
  }
  // There are few sites without a stack, and they stand in for those that found no room.
  const bool is_catch_all = key.stack == 0 && key.label.empty();
  const SiteId id = store_site(*records, key, is_catch_all ? Priority::urgent : Priority::routine);
  if (id != 0) return id;
  ++header_.dropped_sites;
  return is_catch_all ? last_resort_site_ : 0;
}

void Writer::assign(SiteId id, std::string_view framework, PoolPart part) {
  if (id == 0) return;
  const auto records = records_.lock();
  Site& site = *sites_[id].site;
  if (site.is_in_use()) in_use_ -= site.live_bytes;
  site.framework = records->appender.add_text(framework, Priority::urgent);
  site.part = part;
  if (site.is_in_use()) in_use_ += site.live_bytes;
  if (part != PoolPart::tensor) return;
  sites_[id].tensors = series_for(*records, site.device, Space::tensor);
  change_series(sites_[id].tensors, site.live_bytes, now());
}

void Writer::change_bytes(const Counters& counters, std::uint64_t change, std::uint64_t time) {
  Site& site = *counters.site;
  if (site.peak_epoch != header_.peak_epoch) {
    site.bytes_at_peak = site.live_bytes;
    site.peak_epoch = header_.peak_epoch;
  }
  site.live_bytes += change;
  if (Device* device = counters.device) {
    device->live_bytes += change;
    device->peak_bytes = std::max(device->peak_bytes, device->live_bytes);
    header_.live_bytes += change;
    header_.peak_bytes = std::max(header_.peak_bytes, header_.live_bytes);
  }
  if (site.is_in_use()) in_use_ += change;
  change_series(counters.series, change, time);
  change_series(counters.tensors, change, time);
  std::atomic_ref(header_.last_time).store(time, std::memory_order_relaxed);
}

void Writer::acquired(SiteId id, std::uint64_t bytes, std::uint64_t time, bool is_new) {
  if (id == 0) return;
  Site& site = *sites_[id].site;
  change_bytes(sites_[id], bytes, std::max(time, std::atomic_ref(header_.last_time).load()));
  if (site.live_count++ == 0) site.oldest = time;
  if (is_new) {
    ++site.total_count;
    site.total_bytes += bytes;
  }
  if (site.live_count > site.peak_count || site.live_bytes > site.peak_bytes) {
    note_rise(site, std::atomic_ref(header_.calls).load(std::memory_order_relaxed));
    site.peak_count = std::max(site.peak_count, site.live_count);
    site.peak_bytes = std::max(site.peak_bytes, site.live_bytes);
  }
}

void Writer::released(SiteId id, std::uint64_t bytes, std::uint64_t oldest) {
  if (id == 0) return;
  // Only now is it sure that no new segment of a pool is being taken for memory in use.
  if (in_use_ > peak_in_use_ && sites_[id].site->is_in_use()) {
    peak_in_use_ = in_use_;
    ++header_.peak_epoch;
  }
  if (bytes != 0) change_bytes(sites_[id], -bytes, now());
  --sites_[id].site->live_count;
  sites_[id].site->oldest = oldest;
}

void Writer::owed(SiteId id, int count, std::uint64_t bytes) {
  if (id == 0) return;
  Site& site = *sites_[id].site;
  site.owed_count += count;
  site.owed_bytes += count < 0 ? -bytes : bytes;
}

void Writer::take_back(FindingId leak, std::uint64_t bytes) {
  if (leak == 0) return;
  const auto records = records_.lock();
  StoredFinding& stored = *records->findings[leak - 1];
  --stored.count;
  stored.bytes -= bytes;
}

StoredFinding* Writer::store_finding(Appender& appender, Type type, const Finding& finding) {
  const std::vector<StoredFact> facts = store_facts(appender, finding);
  const StoredFinding record{.kind = finding.kind,
                             .severity = finding.severity,
                             .is_expected = 0,
                             .is_shown = 0,
                             .unused = {},
                             .site = finding.site,
                             .fact_count = static_cast<std::uint32_t>(facts.size()),
                             .count = finding.count,
                             .bytes = finding.bytes,
                             .time = exact_time()};
  std::string tail(bytes_of(std::span(facts)));
  tail += bytes_of(std::span(finding.holdings));
  return appender.add(type, Priority::urgent, record, tail);
}

void Writer::add_traced(const Finding& leak) {
  store_finding(records_->appender, Type::traced, leak);
}

FindingId Writer::add_finding(const Finding& finding) {
  const auto records = records_.lock();
  const std::tuple key{finding.kind,
                       finding.stack(),
                       finding.site,
                       finding.stack(Role::kernel),
                       finding.stack(Role::raced),
                       accessed(finding.facts, finding.severity)};
  if (const auto repeat = records->repeats.find(key); repeat != records->repeats.end()) {
    StoredFinding& first = *records->findings[repeat->second - 1];
    first.count += finding.count;
    if (finding.kind == Kind::leak) first.bytes += finding.bytes;
    return repeat->second;
  }
  StoredFinding* stored = store_finding(records->appender, Type::finding, finding);
  if (stored == nullptr) {
    ++header_.dropped_findings;
    if (finding.severity == Severity::error) ++header_.dropped_errors;
    return 0;
  }
  records->findings.push_back(stored);
  return records->repeats[key] = records->findings.size();
}

void Writer::add_sequel(FindingId finding, Role role, StackId stack) {
  const auto records = records_.lock();
  if (finding == 0 || !records->sequels.emplace(finding, role).second) return;
  records->appender.add(Type::sequel, Priority::urgent,
                        Sequel{finding, static_cast<std::uint32_t>(role), stack});
}

void Writer::note_kernel(std::string_view symbol, Omission omission, std::string_view detail) {
  const auto records = records_.lock();
  Appender& appender = records->appender;
  const KernelNote note{appender.add_text(symbol, Priority::routine), omission,
                        appender.add_text(detail, Priority::routine)};
  find_or_add(appender, records->kernels, {note.symbol, omission}, Type::kernel, note);
}

FindingId Writer::start_new_findings() {
  const auto records = records_.lock();
  records->repeats.clear();
  return records->findings.size() + 1;
}

bool Writer::has_findings_since(FindingId first) { return records_->findings.size() >= first; }

std::size_t Writer::expect_findings_since(FindingId first, Kind kind) {
  const auto records = records_.lock();
  records->repeats.clear();
  std::size_t expected = 0;
  for (std::size_t id = std::max<FindingId>(first, 1); id <= records->findings.size(); ++id) {
    StoredFinding& finding = *records->findings[id - 1];
    if (!counts_as(finding.kind, kind)) continue;
    finding.is_expected = 1;
    ++expected;
  }
  return expected;
}

void Writer::mark_shown_since(FindingId first) {
  const auto records = records_.lock();
  records->repeats.clear();
  for (std::size_t id = std::max<FindingId>(first, 1); id <= records->findings.size(); ++id) {
    records->findings[id - 1]->is_shown = 1;
  }
}

void Writer::add_view(std::string_view module, std::string_view reason) {
  const auto records = records_.lock();
  Appender& appender = records->appender;
  appender.add(Type::view, Priority::urgent,
               View{appender.add_text(module, Priority::urgent),
                    appender.add_text(reason, Priority::urgent)});
}

void Writer::add_framework(std::string_view name, PoolView view) {
  const auto records = records_.lock();
  Appender& appender = records->appender;
  appender.add(Type::framework, Priority::urgent,
               Framework{appender.add_text(name, Priority::urgent), view});
}

void Writer::sample_device(const Device& sample) {
  const auto records = records_.lock();
  Device* stored = find_device(records->appender, records->devices, sample.device);
  if (stored == nullptr || sample.used_bytes < stored->used_bytes) return;
  stored->identity = sample.identity;
  stored->total_bytes = sample.total_bytes;
  stored->used_bytes = sample.used_bytes;
  stored->attributed_bytes = sample.attributed_bytes;
}

void Writer::sample_pool(const Pool& pool) {
  const auto records = records_.lock();
  Pool* stored = find_or_add(records->appender, records->pools, pool.handle, Type::pool, pool);
  if (stored != nullptr && std::pair(pool.reserved_bytes, pool.used_bytes) >
                               std::pair(stored->reserved_bytes, stored->used_bytes)) {
    *stored = pool;
  }
}

void Writer::end(Ending ending, int signal) {
  std::atomic_ref(header_.last_time).store(exact_time());
  header_.signal = signal;
  header_.ending = ending;
}

std::string Writer::contents() {
  const auto records = records_.lock();
  return {records->appender.storage().data(), header_.used};
}

}  // namespace cuguard::ledger
