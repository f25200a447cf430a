// Keeps one process's ledger up to date.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <set>
#include <vector>

#include "ledger/appender.hpp"
#include "os/locked.hpp"

namespace cuguard::ledger {

// Thread-safe, except that the SiteRecorder calls must not overlap each other.
class Writer final : public StackRecorder, public SiteRecorder {
 public:
  Writer(Storage storage, std::uint32_t flags);

  ModuleId add_module(std::string_view path, std::string_view identity) override;
  StackId add_stack(std::span<const NativeFrame> native, std::span<const PythonFrame> python,
                    std::uint64_t fingerprint) override;

  StackId add_kernel_stack(std::span<const KernelFrame> frames);

  std::uint64_t now() override;
  SiteId add_site(const SiteKey& key) override;
  void assign(SiteId id, std::string_view framework, PoolPart part) override;
  void acquired(SiteId id, std::uint64_t bytes, std::uint64_t time, bool is_new) override;
  void released(SiteId id, std::uint64_t bytes, std::uint64_t oldest) override;
  void owed(SiteId id, int count, std::uint64_t bytes) override;
  void take_back(FindingId leak, std::uint64_t bytes) override;

  // A repeat of the same kind at the same stack only raises that finding's count. Zero if full.
  FindingId add_finding(const Finding& finding);
  void add_traced(const Finding& leak);
  void add_sequel(FindingId finding, Role role, StackId stack);
  void note_kernel(std::string_view symbol, Omission omission, std::string_view detail);

  // Repeats from now on are stored anew, so that each test gets its own. Returns the next id.
  FindingId start_new_findings();
  [[nodiscard]] bool has_findings_since(FindingId first);

  // Leaves findings of this kind out of the report. Returns how many there were.
  std::size_t expect_findings_since(FindingId first, Kind kind);
  void mark_shown_since(FindingId first);

  void add_view(std::string_view module, std::string_view reason);
  void add_framework(std::string_view name, PoolView view);
  // Its own counts of the device stay as they are.
  void sample_device(const Device& sample);
  void sample_pool(const Pool& pool);

  void count_call() { std::atomic_ref(header_.calls).fetch_add(1, std::memory_order_relaxed); }
  void set_failed_at(StackId stack) { std::atomic_ref(header_.failed_at).store(stack); }
  // It reads first: with an old driver, every launch of every thread sets the same ones.
  void set_flag(Flag flag) {
    const std::atomic_ref flags(header_.flags);
    if ((flags & flag) != flag) flags.fetch_or(flag);
  }
  void end(Ending ending, int signal = 0);

  [[nodiscard]] int pid() const { return header_.pid; }
  // Empty if the ledger is only in memory.
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string contents();

 private:
  struct Records {
    explicit Records(Storage storage) : appender(std::move(storage)) {}
    Appender appender;
    std::vector<StoredFinding*> findings;
    std::map<std::tuple<Kind, StackId, SiteId, StackId, StackId, std::string>, FindingId> repeats;
    std::set<std::pair<FindingId, Role>> sequels;
    std::map<std::string, StackId> kernel_stacks;  // By their frames.
    std::map<std::pair<TextId, Omission>, KernelNote*> kernels;
    std::map<int, Device*> devices;
    std::map<std::pair<int, Space>, Series*> series;
    std::map<std::uint64_t, Pool*> pools;
  };

  struct Counters {
    Site* site;
    Device* device;
    Series* series;
    Series* tensors = nullptr;
  };

  [[nodiscard]] std::uint64_t exact_time() const;
  StoredFinding* store_finding(Appender& appender, Type type, const Finding& finding);
  SiteId store_site(Records& records, const SiteKey& key, Priority priority);
  static Series* series_for(Records& records, int device, Space space);
  void change_bytes(const Counters& counters, std::uint64_t change, std::uint64_t time);

  const std::string path_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Locked<Records, Rank::ledger> records_;
  Header& header_;
  std::vector<Counters> sites_;  // By SiteId.
  SiteId last_resort_site_ = 0;
  std::uint64_t in_use_ = 0;
  std::uint64_t peak_in_use_ = 0;
};

}  // namespace cuguard::ledger
