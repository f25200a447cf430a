// The statuses that checks tell apart. The driver and the runtime number them alike.
#pragma once

#include "model/function.hpp"

namespace cuguard::status {

inline constexpr Status success = 0;
inline constexpr Status invalid_value = 1;
inline constexpr Status out_of_memory = 2;
inline constexpr Status shut_down = 4;
inline constexpr Status insufficient_driver = 35;
inline constexpr Status no_device = 100;
inline constexpr Status invalid_context = 201;
inline constexpr Status not_ready = 600;
inline constexpr Status illegal_address = 700;
inline constexpr Status launch_timeout = 702;
inline constexpr Status peer_access_already_enabled = 704;
inline constexpr Status assertion = 710;
inline constexpr Status not_registered = 713;
inline constexpr Status hardware_stack_error = 714;
inline constexpr Status launch_failed = 719;

// A GPU fault, after which every call in its context fails.
constexpr bool kills_context(Status status) {
  return status == illegal_address || status == launch_timeout || status == assertion ||
         (status >= hardware_stack_error && status <= launch_failed);
}

}  // namespace cuguard::status
