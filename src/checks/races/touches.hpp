// Finds the memory that one operation touches.
#pragma once

#include "checks/races/detector.hpp"
#include "checks/races/footprints.hpp"

namespace cuguard::checks {

class Touches {
 public:
  // `graphs_own` must outlive it.
  explicit Touches(State& state, std::span<const Range> graphs_own = {})
      : state_(state), graphs_own_(graphs_own) {}

  // Of tracked memory only.
  void add(const Touch& touch);
  void add(std::span<const Touch> touches);
  // For an allocation or a free.
  void add(const track::Item& block, Action action);
  // Returns whether the host waits for it because of where its memory is.
  bool add(const Transfer& transfer, bool is_async);
  void add(const LoadedFootprint& footprint, const Given& given);

  Link link;
  bool has_several_devices = false;  // For a copy.
  // For a kernel. The host may poll that memory, and learn that the work before it is complete.
  bool writes_pinned = false;
  mutable Detector::Shortcut shortcut;
  boost::container::small_vector<PlacedTouch, 4> all;

 private:
  enum class Location { device, managed, pinned, pageable };

  // The innermost that holds an address.
  struct Block {
    BlockKey key;
    Range bytes;
    Pitch pitch = {};
    const SiteKey* site = nullptr;

    [[nodiscard]] Location location() const;
  };

  std::optional<Block> block_at(std::uint64_t address, track::Tracker& tracker) const;
  void add_somewhere_in(const Block& block, Action action, Share share);
  std::optional<Block> add(const Touch& touch, track::Tracker& tracker);
  Location add_side(const Transfer& transfer, const Side& side, Action action);

  State& state_;
  std::span<const Range> graphs_own_;
  std::optional<int> device_;
};

}  // namespace cuguard::checks
