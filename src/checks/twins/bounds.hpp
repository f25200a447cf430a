// Gives a twin the bounds of the memory that its launch's arguments point at.
#pragma once

#include "checks/twins/flight.hpp"

namespace cuguard::checks {

class Bounds {
 public:
  explicit Bounds(State& state) : state_(state) {}

  // Those of its parameters. Returns false if an argument is missing.
  // A graph's node has the tensors of its capture, and no others.
  bool fill_in(Flight& flight, const Arguments& arguments, std::span<const Bound> captured = {});

  // For each word of the arguments that points into a tensor.
  std::vector<Bound> tensors_in(const track::Kernel& kernel, const Arguments& arguments);

 private:
  void place(Bound& bound, track::Tracker& tracker, bool is_in_graph);
  void place_in(Bound& bound, const track::Item& block, track::Tracker& tracker);
  void place_elsewhere(Bound& bound, bool is_in_graph);

  State& state_;
  // The last run of neighbouring mappings, which may be thousands. The tracker's lock guards it.
  Range run_;
  std::uint64_t run_at_ = 0;
};

// The live block that starts so soon after `address` that a pointer there is likely to be meant for
// it.
const track::Item* block_just_after(std::uint64_t address, track::Tracker& tracker);

// Gives it the twin that is to run, and the bounds of that one's variables and arrays.
void board(Flight& flight, std::shared_ptr<const Twin> twin);

// For a flight that has its id.
void prepare(Substitute& substitute, const Flight& flight);

}  // namespace cuguard::checks
