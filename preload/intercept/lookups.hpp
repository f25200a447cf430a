// Hands out intercepting entry points from dlsym and cuGetProcAddress. That is how a static
// runtime, the vendor libraries and the frameworks reach the driver.
#pragma once

#include <cstdint>

namespace cuguard::preload {

// What the program gets in place of `address`, which the driver's `getter` gave for `name`.
void* intercept_address(void* getter, const char* name, void* address, std::uint64_t flags,
                        bool per_thread_stream);

}  // namespace cuguard::preload
