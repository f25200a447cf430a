// What the checks share.
#pragma once

#include <unistd.h>

#include "checks/host.hpp"
#include "checks/kernels.hpp"
#include "model/events.hpp"
#include "track/contexts.hpp"
#include "track/failed_allocations.hpp"
#include "track/lacks.hpp"
#include "track/page_filter.hpp"
#include "track/place.hpp"
#include "track/tracker.hpp"

namespace cuguard::checks {

struct Settings {
  bool is_passive = false;
  std::uint64_t quarantine_bytes = 0;
  std::uint64_t failing_allocation = 0;  // Counted from 1.
  std::uint64_t failing_site = 0;  // The fingerprint of the stack whose first allocation fails.
  KernelChecks kernels = KernelChecks::off;
  bool proves_launches = true;
  StreamChecks streams = StreamChecks::off;
  bool checks_contents = false;
  bool runs_kernels = true;  // The simulated device does not, unless it emulates them.
  bool is_emulated = false;
  bool explains_faults = false;
  std::string dump_path = {};
};

class Dumps;
class Races;
class Sources;
class Twins;

// What outlives a Checker. A forked child has a new Checker, and keeps this.
struct Inheritance {
  [[nodiscard]] bool is_forked_after_cuda() const {
    return process_with_cuda != 0 && process_with_cuda != getpid();
  }

  std::atomic<int> process_with_cuda = 0;
  track::PageFilter pages;  // Every one that has held a tracked block.
};

class State final : public track::Memory {
 public:
  State(const Settings& settings, driver::Driver& driver, Host& host, SiteRecorder& sites,
        Inheritance& inheritance);
  ~State() override;

  std::optional<track::Item> find(std::uint64_t address) override;
  // The block that CUDA knows, whatever a pool has carved from it.
  std::optional<track::Item> find_block(std::uint64_t address);
  Where probe(std::uint64_t address) override { return driver.probe(address); }
  std::optional<track::HostBlock> unfit_host_block(std::uint64_t address,
                                                   std::uint64_t end) override {
    return host.unfit_host_block(address, end);
  }
  bool device_reads_pageable() override { return driver.has(driver::Feature::pageable_access); }

  track::Context& current_context() { return contexts.of(driver.current_context()); }

  // For a green context, its primary one's.
  ContextId current_id() { return current_context().id; }
  // The current one if the driver cannot say, and in a capture, which asking might spoil.
  track::Context& context_of(StreamId stream);

  ContextId context_of(const GraphNode& launch) {
    return launch.context != 0 ? contexts.of(launch.context).id.load() : current_id();
  }

  // The driver is asked once, for all the checks.
  const std::vector<GraphNode>& nodes_of(const events::Instantiate& made) {
    if (!made.nodes) made.nodes = driver.nodes_of(made.graph);
    return *made.nodes;
  }

  // Unlike its handle, this is never another object's. Zero if it is not tracked.
  std::uint64_t serial_of(const Handle& handle);

  bool is_capturing(StreamId stream) {
    return contexts.has_captures() && driver.is_capturing(stream);
  }

  // The current context's device memory that would be free without the quarantine.
  std::uint64_t reclaimable_bytes();

  // The simulated device has left out work, which might have written any block that there is.
  void note_skipped_work() { lacks.note_skipped_work(tracker->sites.moment()); }

  // Asks for events::Exit, once.
  void watch_exit() {
    if (!is_watching_exit_ && !is_watching_exit_.exchange(true)) host.watch_exit();
  }

  const Settings settings;
  driver::Driver& driver;
  Host& host;
  Inheritance& inheritance;
  track::Contexts contexts;
  Kernels kernels;
  track::FailedAllocations failed_allocations;
  track::Lacks lacks;
  Locked<track::Tracker, Rank::tracker> tracker;
  const std::unique_ptr<Sources> sources;  // Null unless either of these is there.
  const std::unique_ptr<Twins> twins;      // Null unless kernels are checked.
  const std::unique_ptr<Races> races;      // Null unless streams are.
  const std::unique_ptr<Dumps> dumps;      // Null unless faults are explained.

 private:
  std::atomic<bool> is_watching_exit_ = false;
};

// Lets cuguard use the GPU for itself in a context, unless a capture is under way, which a sync or
// a copy would spoil. None can begin while this lives.
class OwnWork {
 public:
  OwnWork(State& state, ContextId context)
      : no_capture_(state.contexts.exclude_captures()),
        scope_(state.driver, no_capture_ ? context : 0) {}

  explicit operator bool() const { return scope_.is_entered(); }

 private:
  std::shared_lock<SharedMutex<Rank::captures>> no_capture_;
  driver::ContextScope scope_;
};

}  // namespace cuguard::checks
