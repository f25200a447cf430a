#include "ledger/reader.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include "os/files.hpp"
#include "os/mapped_file.hpp"
#include "os/process.hpp"
#include "text/bytes.hpp"
#include "text/error.hpp"

namespace cuguard::ledger {

class Parser {
 public:
  explicit Parser(const std::string& path) { ledger_.path = path; }

  // Reads the records that it has not read yet.
  Ledger& read_on(std::string_view bytes) {
    read_header(bytes);
    bytes = bytes.substr(0, ledger_.header.used);
    for (std::uint64_t& at = read_up_to_; at < bytes.size();) {
      const auto record = take<Record>(bytes, at);
      const std::string_view payload = slice(bytes, at, record.size);
      require(payload.size() == record.size);
      if (record.type == Type::finding) finding_places_.push_back(at);
      read_record(record.type, payload);
      at += round_up(record.size, 8);
    }
    // The header and the sites of a running process can name records that were appended after we
    // read `used`.
    Header& header = ledger_.header;
    if (header.host >= ledger_.texts.size()) header.host = 0;
    if (header.command >= ledger_.texts.size()) header.command = 0;
    for (; checked_sites_ < ledger_.sites.size(); ++checked_sites_) {
      TextId& framework = ledger_.sites[checked_sites_].framework;
      if (framework >= ledger_.texts.size()) framework = 0;
    }
    if (header.failed_at >= ledger_.stacks.size()) header.failed_at = 0;
    return ledger_;
  }

  // These are updated in place.
  void read_findings_again(std::string_view bytes, FindingId first) {
    for (std::size_t i = std::max<FindingId>(first, 1) - 1; i < finding_places_.size(); ++i) {
      std::uint64_t at = finding_places_[i];
      const auto stored = take<StoredFinding>(bytes, at);
      FindingRecord& finding = ledger_.findings.at(i);
      finding.is_expected = stored.is_expected != 0;
      finding.count = stored.count;
      finding.bytes = stored.bytes;
    }
  }

  [[nodiscard]] const std::string& path() const { return ledger_.path; }

 private:
  void require(bool condition) const {
    if (!condition) throw Error("{} is damaged: it has a record that makes no sense", ledger_.path);
  }

  template <class T>
  T take(std::string_view bytes, std::uint64_t& at) const {
    const auto value = read_at<T>(bytes, at);
    require(value.has_value());
    at += sizeof(T);
    return *value;
  }

  void require_texts(std::initializer_list<std::uint64_t> ids) const {
    for (const std::uint64_t id : ids) require(id < ledger_.texts.size());
  }

  void require_stacks(std::initializer_list<std::uint64_t> ids) const {
    for (const std::uint64_t id : ids) require(id < ledger_.stacks.size());
  }

  void require_space(Space space) const { require(static_cast<std::size_t>(space) < kSpaceCount); }

  void read_header(std::string_view bytes) {
    const std::string& path = ledger_.path;
    const std::string_view magic(kMagic.data(), kMagic.size());
    if (!magic.starts_with(bytes.substr(0, magic.size()))) {
      throw Error("{} is not a cuguard ledger", path);
    }
    const auto version = read_at<std::uint32_t>(bytes, offsetof(Header, version));
    if (version > kVersion) {
      throw Error(
          "{} is from a newer version of cuguard (ledger format {}, and this one reads up to {}); "
          "upgrade cuguard to read it",
          path, *version, kVersion);
    }
    const auto header = read_at<Header>(bytes, 0);
    if (!header || header->used > bytes.size()) {
      throw Error("{} is cut short: it has {} of {} bytes", path, bytes.size(),
                  header ? header->used : sizeof(Header));
    }
    require(header->version != 0 && header->used >= sizeof(Header) &&
            header->ending <= Ending::snapshot);
    ledger_.header = *header;
  }

  void read_record(Type type, std::string_view payload) {
    std::uint64_t at = 0;
    switch (type) {
      case Type::text:
        ledger_.texts.emplace_back(payload);
        break;
      case Type::module: {
        const Module& module = ledger_.modules.emplace_back(take<Module>(payload, at));
        require_texts({module.path, module.identity});
        break;
      }
      case Type::stack:
        read_stack(payload);
        break;
      case Type::site: {
        const Site& site = ledger_.sites.emplace_back(take<Site>(payload, at));
        require_texts({site.resource, site.api, site.release, site.label});
        require_stacks({site.stack});
        require_space(site.space);
        require(site.holder <= Holder::ignored && site.part <= PoolPart::tensor);
        break;
      }
      case Type::worded_finding:
        read_worded_finding(payload);
        break;
      case Type::finding:
        ledger_.findings.push_back(read_finding(payload));
        break;
      case Type::traced: {
        const Finding part = read_finding(payload);
        ledger_.traced.emplace(part.site, part);
        break;
      }
      case Type::series: {
        const Series& series = ledger_.series.emplace_back(take<Series>(payload, at));
        require_space(series.space);
        require(series.last_bucket < Series::kBuckets && series.bucket_width != 0);
        break;
      }
      case Type::device:
        ledger_.devices.push_back(take<Device>(payload, at));
        break;
      case Type::pool:
        ledger_.pools.push_back(take<Pool>(payload, at));
        break;
      case Type::view: {
        const View& view = ledger_.views.emplace_back(take<View>(payload, at));
        require_texts({view.module, view.reason});
        break;
      }
      case Type::framework: {
        const auto framework = take<Framework>(payload, at);
        require_texts({framework.name});
        ledger_.frameworks[ledger_.texts[framework.name]] = framework.view;
        break;
      }
      case Type::sequel:
        read_sequel(take<Sequel>(payload, at));
        break;
      case Type::kernel: {
        const KernelNote& note = ledger_.kernels.emplace_back(take<KernelNote>(payload, at));
        require_texts({note.symbol, note.detail});
        break;
      }
    }
  }

  void read_stack(std::string_view payload) {
    std::uint64_t at = 0;
    const auto stack = take<Stack>(payload, at);
    StackFrames& frames = ledger_.stacks.emplace_back();
    frames.fingerprint = stack.fingerprint;
    for (std::uint32_t i = 0; i < stack.native_count; ++i) {
      const NativeFrame& frame = frames.native.emplace_back(take<NativeFrame>(payload, at));
      require(frame.module < ledger_.modules.size());
    }
    for (std::uint32_t i = 0; i < stack.named_count; ++i) {
      const auto& frame = frames.named.emplace_back(take<NamedFrame>(payload, at));
      require_texts({frame.function, frame.file});
    }
  }

  template <class Stored>
  FindingRecord start_finding(const Stored& stored) const {
    require(static_cast<std::size_t>(stored.kind) < all_kinds().size() &&
            stored.severity <= Severity::note && stored.site < ledger_.sites.size());
    FindingRecord finding{Finding(stored.kind), stored.is_expected != 0, stored.time};
    finding.severity = stored.severity;
    finding.site = stored.site;
    finding.count = stored.count;
    finding.bytes = stored.bytes;
    return finding;
  }

  void add_fact(Finding& finding, const StoredFact& fact) const {
    if (fact.form == StoredFact::kNumber) {
      finding.with(static_cast<Fact>(fact.key), fact.value);
    } else if (fact.form == StoredFact::kText) {
      require_texts({fact.value});
      finding.with(static_cast<Fact>(fact.key), ledger_.texts[fact.value]);
    } else if (fact.form == StoredFact::kStack && fact.key < kRoleCount) {
      require_stacks({fact.value});
      finding.with(static_cast<Role>(fact.key), fact.value);
    }
  }

  void add_holdings(Finding& finding, std::string_view payload, std::uint64_t at) const {
    while (at < payload.size()) {
      const Holding& holding = finding.holdings.emplace_back(take<Holding>(payload, at));
      require(holding.site < ledger_.sites.size());
    }
  }

  [[nodiscard]] FindingRecord read_finding(std::string_view payload) const {
    std::uint64_t at = 0;
    const auto stored = take<StoredFinding>(payload, at);
    FindingRecord finding = start_finding(stored);
    finding.is_shown = stored.is_shown != 0;
    for (std::uint32_t i = 0; i < stored.fact_count; ++i) {
      add_fact(finding, take<StoredFact>(payload, at));
    }
    add_holdings(finding, payload, at);
    return finding;
  }

  void read_sequel(const Sequel& sequel) {
    require(sequel.finding != 0 && sequel.finding <= ledger_.findings.size());
    Finding& finding = ledger_.findings[sequel.finding - 1];
    if (finding.stack(static_cast<Role>(sequel.role)) == 0) {
      add_fact(finding, {StoredFact::kStack, sequel.role, sequel.stack});
    }
  }

  void read_worded_finding(std::string_view payload) {
    std::uint64_t at = 0;
    const auto stored = take<WordedFinding>(payload, at);
    require_texts({stored.message, stored.fix});
    require_stacks({stored.stack, stored.allocated_at, stored.freed_at, stored.launched_at});
    Finding& finding = ledger_.findings.emplace_back(start_finding(stored))
                           .with(Fact::message, ledger_.texts[stored.message])
                           .with(Fact::fix, ledger_.texts[stored.fix])
                           .with(Role::here, stored.stack)
                           .with(Role::allocated, stored.allocated_at)
                           .with(Role::freed, stored.freed_at)
                           .with(Role::launched, stored.launched_at);
    add_holdings(finding, payload, at);
  }

  Ledger ledger_;
  std::uint64_t read_up_to_ = sizeof(Header);
  std::size_t checked_sites_ = 0;
  std::vector<std::uint64_t> finding_places_;
};

Follower::Follower(const std::string& path) : parser_(std::make_unique<Parser>(path)) {}
Follower::~Follower() = default;

const Ledger& Follower::catch_up(FindingId first) {
  // A mapping shows what is written to the file, up to the size that the file had.
  std::error_code error;
  if (!file_ || std::filesystem::file_size(parser_->path(), error) != file_->bytes().size()) {
    file_.emplace(parser_->path());
  }
  parser_->read_findings_again(file_->bytes(), first);
  return parser_->read_on(file_->bytes());
}

PoolBytes Ledger::pools_now() const {
  PoolBytes bytes;
  for (const Site& site : sites) bytes.add(site.space, site.part, site.live_bytes);
  return bytes;
}

PoolBytes Ledger::pools_at_peak() const {
  PoolBytes bytes;
  for (const Site& site : sites) bytes.add(site.space, site.part, bytes_at_peak(site));
  return bytes;
}

Finding Ledger::about(const Site& site, Kind kind, std::uint64_t count, std::uint64_t bytes) const {
  Finding finding(kind);
  finding.count = count;
  finding.bytes = bytes;
  return finding.with(Role::here, site.stack)
      .with(Fact::call, texts[site.api])
      .with(Fact::resource, texts[site.resource])
      .with_flag(Fact::is_tensor, site.part == PoolPart::tensor)
      .with(Fact::label, texts[site.label])
      .with(Fact::release, texts[site.release])
      .with(Fact::blocks, site.is_memory != 0 ? count : 0);
}

Finding Ledger::completed(const Finding& leak) const {
  Finding finding = about(sites[leak.site], leak.kind, leak.count, leak.bytes);
  for (const auto& [fact, value] : leak.facts.all()) finding.facts.set(fact, value);
  return finding.with(Role::keeper, leak.stack(Role::keeper));
}

std::vector<Finding> Ledger::debts_of(SiteId id) const {
  std::uint64_t count = sites[id].owed_count;
  std::uint64_t bytes = sites[id].owed_bytes;
  std::vector<Finding> debts;
  for (auto [each, end] = traced.equal_range(id); each != end && count != 0; ++each) {
    // Another thread may have released some since.
    Finding part = each->second;
    count -= part.count = std::min(part.count, count);
    bytes -= part.bytes = std::min(part.bytes, bytes);
    debts.push_back(completed(part));
  }
  if (count != 0) debts.push_back(about(sites[id], Kind::leak, count, bytes));
  return debts;
}

std::uint64_t time_until_now(const Header& header) {
  const std::uint64_t now =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  return std::max(now - std::min(now, header.started), header.last_time);
}

bool Ledger::is_running() const { return texts[header.host] == host_name() && is_alive(header); }

bool is_alive(const Header& header) {
  if (header.ending != Ending::none) return false;
  const auto status = status_of_process(header.pid);
  return status && status->start_ticks == header.start_ticks;
}

Ledger parse(std::string_view bytes, const std::string& path) {
  Ledger ledger = std::move(Parser(path).read_on(bytes));
  const PoolBytes now = ledger.pools_now(), peak = ledger.pools_at_peak();
  ledger.is_at_peak = now.tensors + now.outside > peak.tensors + peak.outside;
  return ledger;
}

Ledger read(const std::string& path) { return parse(read_required_file(path), path); }

Header read_header(const std::string& path) {
  const auto header = read_at<Header>(MappedFile(path).bytes(), 0);
  // Reading all of it says what is wrong.
  return header && header->magic == kMagic ? *header : read(path).header;
}

void write_snapshot(const std::string& from, const std::string& to) {
  std::string bytes = read_required_file(from);
  const Ledger ledger = parse(bytes, from);
  Header header = ledger.header;
  if (ledger.is_running()) header.last_time = time_until_now(header);
  if (header.ending == Ending::none) header.ending = Ending::snapshot;
  bytes.resize(header.used);
  std::memcpy(bytes.data(), &header, sizeof header);
  write_private_file(to, bytes);
}

void write_ending(const std::string& path, Ending ending, int signal) {
  Header header = read_header(path);
  // One that ended by exec may have done so long ago.
  if (ending == Ending::signaled) header.last_time = time_until_now(header);
  header.ending = ending;
  header.signal = signal;
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  const bool written =
      descriptor >= 0 && pwrite(descriptor, &header, sizeof header, 0) == sizeof header;
  const int error = errno;
  if (descriptor >= 0) close(descriptor);
  if (!written) throw Error("cannot write {}: {}", path, describe_errno(error));
}

}  // namespace cuguard::ledger
