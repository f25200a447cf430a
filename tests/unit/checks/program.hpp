// A program's side of a Checker on the fake driver: it submits and tells what the hooks would.
#pragma once

#include <gtest/gtest.h>

#include "checks/checker.hpp"
#include "checks/fake_driver.hpp"
#include "ledger/reader.hpp"
#include "ledger/writer.hpp"
#include "model/objects.hpp"
#include "report/wording/wording.hpp"

namespace cuguard::test {

using Texts = std::vector<std::string>;

// Every stack is a new one, unless `stack` is set.
class FakeHost final : public checks::Host {
 public:
  StackId capture(arch::ReturnSlot /*first*/) override {
    return stack != 0 ? stack : ledger.add_stack({}, {}, 0);
  }
  StackId capture_fault(std::uintptr_t /*instruction*/) override { return capture(nullptr); }
  std::uint64_t fingerprint(StackId id) override { return 1000 + id; }
  StackId add_kernel_stack(std::span<const KernelFrame> frames) override {
    return ledger.add_kernel_stack(frames);
  }
  std::optional<track::HostBlock> unfit_host_block(std::uint64_t address,
                                                   std::uint64_t end) override {
    const bool is_unfit = address - heap_block.address < heap_block.size &&
                          (heap_block.is_freed || end > heap_block.address + heap_block.size);
    return is_unfit ? std::optional(heap_block) : std::nullopt;
  }
  FindingId report(const Finding& finding) override {
    const std::lock_guard lock(mutex_);
    findings.push_back(finding);
    return findings.size();
  }
  void add_to(FindingId finding, Role role, StackId id) override {
    if (finding <= findings.size()) findings[finding - 1].with(role, id);
  }
  void note_kernel(std::string_view symbol, Omission omission,
                   std::string_view /*detail*/) override {
    const std::lock_guard lock(mutex_);
    kernels[std::string(symbol)].insert(omission);
  }
  bool keep_calling(std::function<void()> work) override {
    tick = std::move(work);
    return true;
  }
  void note_unexplained_faults(std::string_view reason) override { obstacles.emplace_back(reason); }
  void note_unmet(std::uint32_t needs) override { unmet |= needs; }
  void note_forced_failure(StackId id) override { failed_at = id; }
  void sample_device(int /*device*/, const driver::MemoryInfo& info,
                     std::uint64_t /*tracked*/) override {
    const std::lock_guard lock(mutex_);
    samples.push_back(info.total - std::min(info.available, info.total));
  }
  void sample_pool(int /*device*/, const driver::PoolUsage& usage, bool /*is_default*/) override {
    pools.push_back(usage.pool);
  }
  void watch_exit() override { is_watching_exit = true; }

  ledger::Writer ledger{ledger::Storage(std::size_t{64} << 20), 0};
  StackId stack = 0;
  StackId failed_at = 0;
  track::HostBlock heap_block;
  std::vector<Finding> findings;
  Texts obstacles;
  std::uint32_t unmet = 0;
  std::vector<std::uint64_t> samples;
  std::vector<std::uint64_t> pools;
  bool is_watching_exit = false;
  std::map<std::string, std::set<Omission>> kernels;
  std::function<void()> tick;

 private:
  std::mutex mutex_;
};

inline constexpr Callee kDriverCall{"cuCall", apis::driver};
inline constexpr Callee kRuntimeCall{"cudaCall", apis::runtime};
inline constexpr Callee kLibraryCall{"cudnnCall", apis::cudnn};
inline constexpr Callee kHostCall{"free", apis::host};
inline constexpr StreamId kStream = 0x100;

// fill(float*) and sum(View), where a View is one word.
inline constexpr std::uint64_t kFill = 0x10;
inline constexpr std::uint64_t kSum = 0x20;

class Program {
 public:
  static inline const checks::Settings kDefaults{.quarantine_bytes = std::uint64_t{256} << 20};
  static inline const checks::Settings kWithStreams{.streams = StreamChecks::on};
  static inline const checks::Settings kPassive{.is_passive = true};

  Program() {
    driver.kernels = {{kFill, {"_Z4fillPf", {{0, 8}}}}, {kSum, {"_Z3sum4View", {{0, 8}}}}};
    start(kDefaults);
  }

  void start(const checks::Settings& settings) {
    checker.emplace(settings, driver, host, host.ledger, *inheritance);
  }

  // `forward` stands for CUDA.
  template <class Event>
  Status submit(Event&& event, const std::function<Status()>& forward,
                const Callee& callee = kDriverCall) {
    checks::Call call(callee, nullptr);
    if (result_place != 0) checker->tell(call, events::Result{std::exchange(result_place, 0)});
    const Status status = checker->submit(call, event, forward);
    if (status != status::success) {
      checker->tell(call, events::Failure{status, [&] { return driver.name_of(status); }});
    }
    return status;
  }

  template <class Event>
  Status submit(Event&& event, Status answer = status::success,
                const Callee& callee = kDriverCall) {
    return submit(
        event, [=] { return answer; }, callee);
  }

  // Returns whether the call may go ahead.
  template <class Event>
  bool tell(const Event& event, const Callee& callee = kDriverCall) {
    checks::Call call(callee, nullptr);
    checker->tell(call, event);
    return !call.is_answered();
  }

  // Zero if it fails.
  std::uint64_t allocate(std::uint64_t size, const Resource& resource = resources::device_memory) {
    events::Allocate request{{&resource, size}, &resource == &resources::device_memory};
    if (&resource == &resources::stream_ordered_memory) request.stream = kStream;
    submit(request, [&] { return driver.allocate(size + request.padding, request.address); });
    return request.address;
  }

  Status free(std::uint64_t address) {
    return submit(events::Release{address, Releaser::device_free},
                  [&] { return driver.free(address); });
  }

  void launch(std::uint64_t kernel, std::uint64_t word, StreamId stream = kStream) {
    void* const pointer = &word;
    submit(events::Launch{{{stream}}, kernel, {&pointer, {}}});
  }

  void end_context(ContextId context) {
    tell(events::ContextEnding{context});
    tell(events::ContextEnded{context});
  }

  // These take the findings so far.
  Texts kinds() {
    Texts all;
    for (const Finding& finding : std::exchange(host.findings, {})) {
      all.emplace_back(name_of(finding.kind));
    }
    return all;
  }
  Texts messages() {
    Texts all;
    for (const Finding& finding : std::exchange(host.findings, {})) {
      all.push_back(wording::put_in_words(finding).message);
    }
    return all;
  }

  ledger::Site leaked() {
    ledger::Site total{};
    for (const ledger::Site& site : ledger::parse(host.ledger.contents(), "").sites) {
      total.owed_count += site.holder == Holder::program ? site.owed_count : 0;
      total.owed_bytes += site.holder == Holder::program ? site.owed_bytes : 0;
    }
    return total;
  }

  std::uint64_t result_place = 0;  // For the next call.
  FakeDriver driver;
  FakeHost host;
  std::unique_ptr<checks::Inheritance> inheritance = std::make_unique<checks::Inheritance>();
  std::optional<checks::Checker> checker;
};

// Each test takes the findings that it expects. No other may be left.
class Checked : public Program, public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(messages(), Texts{}); }
};

}  // namespace cuguard::test
