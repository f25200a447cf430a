// Starting the driver and looking it up; the life of contexts.

#include "hooks/hook.hpp"
#include "intercept/lookups.hpp"
#include "toolkit/driver.hpp"

namespace cuguard::preload {
namespace {

Status start_driver(Call& call) {
  return call.then_tell([] { return events::DriverStarted{}; });
}

Status use_dump_settings(Call& call) {
  call.tell(events::DumpSettings{});
  return call.submit();
}

Status look_up(Call& call, const char* name, void** address, Unused /*version*/, cuuint64_t flags) {
  const Status status = call.forward();
  if (status == CUDA_SUCCESS && name != nullptr && address != nullptr && *address != nullptr) {
    *address = intercept_address(call.real(), name, *address, flags,
                                 (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0);
  }
  return status;
}

driver::Driver& own_driver() { return Call::checker().state().driver; }

CUdevice device_of(ContextId context) {
  const driver::ContextScope scope(own_driver(), context);
  return own_driver().current_device();
}

ContextId primary_context(CUdevice device) { return own_driver().primary_context(device); }

Status destroy_context(Call& call, ContextId context) {
  if (context == 0) return call.submit();
  call.tell(events::ContextEnding{context});
  return call.then_tell([=] { return events::ContextEnded{context}; });
}

Status reset_primary(Call& call, CUdevice device) {
  return destroy_context(call, primary_context(device));
}

// The last release of a primary context destroys it.
Status release_primary(Call& call, CUdevice device) {
  const ContextId context = primary_context(device);
  const Status status = call.submit();
  if (status == CUDA_SUCCESS && context != 0 && primary_context(device) == 0) {
    call.tell(events::ContextEnded{context});
  }
  return status;
}

// The last detach destroys the context, which then stops being the current one.
Status detach_context(Call& call, ContextId context) {
  if (context == 0 || context != own_driver().current_context()) return call.submit();
  call.tell(events::ContextEnding{context});
  if (call.submit() == CUDA_SUCCESS && context != own_driver().current_context()) {
    call.tell(events::ContextEnded{context});
  }
  return call.status();
}

Status create_green_context(Call& call, const Address* green, Unused /*resources*/,
                            CUdevice device) {
  if (call.submit() != CUDA_SUCCESS) return call.status();
  if (const ContextId context = own_driver().context_of_green(*green)) {
    call.tell(events::GreenContext{context, primary_context(device)});
  }
  return CUDA_SUCCESS;
}

// It holds a reference to its primary context.
Status destroy_green_context(Call& call, Address green) {
  const ContextId context = own_driver().context_of_green(green);
  if (context == 0) return call.submit();
  if (release_primary(call, device_of(context)) == CUDA_SUCCESS) {
    call.tell(events::ContextEnded{context});
  }
  return call.status();
}

}  // namespace

CUGUARD_HOOK(start_driver, preload::start_driver)
CUGUARD_HOOK(look_up, preload::look_up)
CUGUARD_HOOK(destroy_context, preload::destroy_context)
CUGUARD_HOOK(detach_context, preload::detach_context)
CUGUARD_HOOK(create_green_context, preload::create_green_context)
CUGUARD_HOOK(destroy_green_context, preload::destroy_green_context)
CUGUARD_HOOK(reset_primary, preload::reset_primary)
CUGUARD_HOOK(release_primary, preload::release_primary)
CUGUARD_HOOK(dump_settings, use_dump_settings)

}  // namespace cuguard::preload
