// How many registers each thread of a twin may have.
#pragma once

#include "driver/code.hpp"

namespace cuguard::checks {

// The most with which as many warps fit on a multiprocessor as of the original. So the twin fits
// every launch that the original does, a cooperative one too.
unsigned most_registers_like(unsigned original);

// For a twin that spills within that limit, which costs more than a few warps less: the next limit,
// if the original's largest block still fits.
std::optional<unsigned> more_registers_for(const driver::KernelTraits& twin,
                                           const driver::KernelTraits& original);

}  // namespace cuguard::checks
