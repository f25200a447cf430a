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
inline constexpr Status peer_access_not_enabled = 705;
inline constexpr Status assertion = 710;
inline constexpr Status already_registered = 712;
inline constexpr Status not_registered = 713;
inline constexpr Status hardware_stack_error = 714;
inline constexpr Status illegal_instruction = 715;
inline constexpr Status misaligned_address = 716;
inline constexpr Status launch_failed = 719;

// A GPU fault, after which every call in its context fails.
constexpr bool kills_context(Status status) {
  return status == illegal_address || status == launch_timeout || status == assertion ||
         (status >= hardware_stack_error && status <= launch_failed);
}

// One that no program wants. It may well assert or trap on purpose, which gives one of the others.
constexpr bool is_bad_access(Status status) {
  return status == illegal_address || (status >= hardware_stack_error && status < launch_failed &&
                                       status != illegal_instruction);
}

// cuDNN 9 refines its statuses within each thousand. cuDNN 8 numbers them from 1.
inline constexpr Status cudnn_8_bad_parameter = 3;
inline constexpr Status cudnn_8_not_supported = 9;

constexpr bool is_cudnn_bad_parameter(Status status) {
  return status / 1000 == apis::cudnn.refusal / 1000 || status == cudnn_8_bad_parameter;
}

}  // namespace cuguard::status

namespace cuguard {

// Whether programs call the function in order to hear this, among other things.
constexpr bool is_an_answer(const Callee& callee, Status status) {
  if (callee.effect == Effect::probes) {
    return status != status::no_device && status != status::insufficient_driver;
  }
  if (callee.layer != Layer::library) {
    return status == status::not_ready || status == status::shut_down ||
           status == status::peer_access_already_enabled ||
           status == status::peer_access_not_enabled || status == status::already_registered;
  }
  if (callee.api != &apis::cudnn) return status == callee.api->not_supported;
  return status / 1000 == callee.api->not_supported / 1000 ||
         status == status::cudnn_8_not_supported;
}

}  // namespace cuguard
