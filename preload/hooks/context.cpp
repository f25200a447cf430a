// Starting the driver and looking it up; the life of contexts, and waiting for them.

#include <cuda.h>

#include "hooks/hook.hpp"
#include "intercept/lookups.hpp"

namespace cuguard::preload {
namespace {

Status start_driver(Call& call) {
  return call.then_tell([] { return events::DriverStarted{}; });
}

Status look_up(Call& call, const char* name, void** address, Unused /*version*/, cuuint64_t flags) {
  const Status status = call.forward();
  if (status == CUDA_SUCCESS && name != nullptr && address != nullptr && *address != nullptr) {
    *address = intercept_address(call.real(), name, *address, flags,
                                 (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0);
  }
  return status;
}

ContextId primary_context(CUdevice device) {
  return Call::checker().state().driver.primary_context(device);
}

Status destroy_context(Call& call, ContextId context) {
  if (context == 0) return call.submit();
  call.tell(events::ContextEnding{context});
  return call.then_tell([=] { return events::ContextEnded{context}; });
}

Status reset_primary(Call& call, CUdevice device) {
  return destroy_context(call, primary_context(device));
}

// The last release destroys the context.
Status release_primary(Call& call, CUdevice device) {
  const ContextId context = primary_context(device);
  const Status status = call.submit();
  if (status == CUDA_SUCCESS && context != 0 && primary_context(device) == 0) {
    call.tell(events::ContextEnded{context});
  }
  return status;
}

Status wait_for_context(Call& call, ContextId context) {
  return call.then_tell([=] { return events::ContextIdle{context}; });
}

Status wait_for_current_context(Call& call) { return wait_for_context(call, 0); }

Status wait_for_stream(Call& call) {
  return call.then_tell([&] { return events::StreamIdle{call.stream()}; });
}

}  // namespace

CUGUARD_HOOK(start_driver, preload::start_driver)
CUGUARD_HOOK(look_up, preload::look_up)
CUGUARD_HOOK(destroy_context, preload::destroy_context)
CUGUARD_HOOK(reset_primary, preload::reset_primary)
CUGUARD_HOOK(release_primary, preload::release_primary)
CUGUARD_HOOK(wait_for_context, preload::wait_for_context)
CUGUARD_HOOK(wait_for_current_context, preload::wait_for_current_context)
CUGUARD_HOOK(wait_for_stream, preload::wait_for_stream)

}  // namespace cuguard::preload
