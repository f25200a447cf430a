// The rules for one copy or memset.
#pragma once

#include "model/function.hpp"
#include "track/place.hpp"

namespace cuguard::checks {

// A finding, and what should become of the call.
struct Verdict {
  Finding finding;
  bool needs_failure = false;  // It stands only if the call fails.
  bool must_refuse = false;    // The call would fail, were it not for a red zone or the quarantine.
};

// `layer` is that of the call which the program wrote.
std::optional<Verdict> check_transfer(const Transfer& copy, Layer layer, track::Memory& memory);

}  // namespace cuguard::checks
