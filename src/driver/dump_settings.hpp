// Turns the driver's core dumps on and off; see Driver::start_dumps.
#pragma once

#include <string>

namespace cuguard::driver {

std::string_view start_dumps(const std::string& path);
void stop_dumps();

}  // namespace cuguard::driver
