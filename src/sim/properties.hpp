// What the simulated device says about itself: an H200, less the features that are not modelled.
#pragma once

#include "toolkit/driver.hpp"

namespace cuguard::sim {

int attribute_of(CUdevice_attribute attribute, int device);

}  // namespace cuguard::sim
