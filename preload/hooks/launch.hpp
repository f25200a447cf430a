#pragma once

#include <cuda.h>

#include "call/call.hpp"
#include "track/check_launch.hpp"

namespace cuguard::preload {

// Reports the verdict's error, or keeps its suspect until `stream` is idle or the GPU faults.
void act_on(Call& call, track::LaunchVerdict verdict, CUstream stream);

}  // namespace cuguard::preload
