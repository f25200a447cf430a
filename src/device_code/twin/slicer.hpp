// Puts a function's accesses before the prover.
#pragma once

#include "device_code/twin/needs.hpp"

namespace cuguard::twin {

// The doubts that have an origin become its goals. Throws Error.
proof::Slice slice_of(const Instance& instance, Tracer& tracer, std::span<const Doubt> doubts);

}  // namespace cuguard::twin
