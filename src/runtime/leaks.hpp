// Turns what the program still owes into leaks, and with --host-heap tells the lost from the kept.
#pragma once

#include <optional>

#include "checks/state.hpp"
#include "ledger/writer.hpp"
#include "options/options.hpp"
#include "runtime/heap_view.hpp"

namespace cuguard::runtime {

class Leaks {
 public:
  Leaks(const Options& options, checks::State& state, HeapView& heap, ledger::Writer& ledger)
      : options_(options), state_(state), heap_(heap), ledger_(ledger) {}

  // Makes findings of what the program made after the checkpoint `serial`.
  void claim_since(std::uint64_t serial, arch::ReturnSlot caller);
  // The same for a framework's tensors, which are leaks only if a test says so.
  void claim_tensors_since(std::uint64_t serial);

  // Call this before the exit handlers. They take containers apart that have held blocks all along,
  // and shut CUDA down.
  void trace_before_exit(arch::ReturnSlot caller);

  // Records what is lost and what is reachable, for a process that is about to end.
  void record_at_end(arch::ReturnSlot caller, Exit exit);

 private:
  struct Verdicts {
    // Whether it is reachable, if that is known.
    [[nodiscard]] std::optional<bool> about(const track::Item& item) const;
    // The leak that the item is part of, with no count yet.
    [[nodiscard]] Finding leak_for(const track::Item& item) const;

    boost::unordered_flat_map<std::uint64_t, bool> is_reachable;  // By serial, where it is known.
    std::map<SiteId, Finding> ways;  // To one of each site's reachable items.
    std::uint64_t moment = 0;        // Later items were not looked at.
  };
  using Filter = std::function<bool(const track::Item&)>;

  // Whether tables on the device may be read.
  enum class Gpu { usable, usable_unless_interrupted, gone };

  // Adds those for the items after `verdicts.moment`.
  void trace(const Filter& is_suspect, arch::ReturnSlot caller, Gpu gpu, Verdicts& verdicts);

  // The items of each site that have the same verdict are one leak.
  using Group = std::pair<Finding, std::vector<track::Item*>>;
  static std::vector<Group> group(const std::vector<track::Item*>& items, const Verdicts& verdicts);
  void claim(track::Tracker& tracker, Finding& leak, const std::vector<track::Item*>& items);

  const Options& options_;
  checks::State& state_;
  HeapView& heap_;
  ledger::Writer& ledger_;
  std::atomic<bool> has_begun_exit_ = false;
  std::atomic<bool> has_ended_ = false;
  Locked<Verdicts> before_exit_;
};

}  // namespace cuguard::runtime
