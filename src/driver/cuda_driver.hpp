// cuguard's own calls to the driver that the program has loaded. They go past the hooks.
#pragma once

#include "driver/driver.hpp"

namespace cuguard::driver {

Driver& cuda_driver();
Code& cuda_code();

}  // namespace cuguard::driver
