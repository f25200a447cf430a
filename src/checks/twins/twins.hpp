// All that one process knows about twins.
#pragma once

#include "checks/twins/bounds.hpp"
#include "checks/twins/inspector.hpp"
#include "checks/twins/stock.hpp"

namespace cuguard::checks {

class Twins {
 public:
  explicit Twins(State& state)
      : bounds(state), inspector(state, flights), stock(state, inspector) {}

  Flights flights;
  Bounds bounds;
  Inspector inspector;
  Stock stock;
};

}  // namespace cuguard::checks
