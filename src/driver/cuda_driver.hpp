// cuguard's own calls to the driver that the program has loaded. They go past the hooks.
#pragma once

#include <cuda.h>

#include "driver/driver.hpp"

namespace cuguard::driver {

Driver& cuda_driver();

std::uint64_t kernel_of(const CUDA_KERNEL_NODE_PARAMS& node);

// The arguments of a launch, from the two ways in which the driver takes them.
Arguments arguments_of(void** parameters, void** extra);

}  // namespace cuguard::driver
