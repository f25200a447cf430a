// The life of contexts, and waiting for them.

#include "call/outcome.hpp"
#include "device/driver.hpp"
#include "device/kernels.hpp"
#include "device/quarantines.hpp"
#include "device/red_zones.hpp"
#include "hooks/hooks.hpp"
#include "hooks/objects.hpp"

namespace cuguard::preload {
namespace {

Status initialize(Call& call) {
  const Status status = call.forward();
  if (status == CUDA_SUCCESS) note_cuda_started();
  return status;
}

// Zero unless it is active.
std::uint64_t primary_context(CUdevice device) {
  unsigned flags = 0;
  int is_active = 0;
  CUcontext context = nullptr;
  if (driver().cuDevicePrimaryCtxGetState(device, &flags, &is_active) != CUDA_SUCCESS ||
      is_active == 0 || driver().cuDevicePrimaryCtxRetain(&context, device) != CUDA_SUCCESS) {
    return 0;
  }
  driver().cuDevicePrimaryCtxRelease(device);
  return Address(context);
}

void note_context_ended(Call& call, std::uint64_t context) {
  per_session<Quarantines>().give_up(context, false);
  per_session<RedZones>().forget_context(context);
  per_session<Kernels>().forget_handles();
  const track::CallSite event = call.event();
  call.session().tracker->lose_context(context, event);
  call.session().faults.note_reset();
  note_objects_ended();
}

Status destroy_context(Call& call, Address context) {
  if (context == 0) return call.forward();
  RedZones::check_context(context, call.stack());
  per_session<Quarantines>().give_up(context, true);
  const Status status = call.forward();
  if (status == CUDA_SUCCESS) note_context_ended(call, context);
  return status;
}

Status reset_primary(Call& call, CUdevice device) {
  return destroy_context(call, static_cast<unsigned long long>(primary_context(device)));
}

// The last release destroys the context.
Status release_primary(Call& call, CUdevice device) {
  const std::uint64_t context = primary_context(device);
  const Status status = call.forward();
  if (status == CUDA_SUCCESS && context != 0 && primary_context(device) == 0) {
    note_context_ended(call, context);
  }
  return status;
}

Status synchronize_context(Call& call) {
  const Status status = call.forward();
  if (status == CUDA_SUCCESS) call.session().faults.note_idle_device();
  return status;
}

Status synchronize_stream(Call& call, CUstream stream) {
  const Status status = call.forward();
  if (status == CUDA_SUCCESS) {
    call.session().faults.note_idle_stream(
        Address(resolve_stream(stream, call.has_per_thread_stream())));
  }
  return status;
}

constexpr auto kHooks = std::to_array<Hook>({
    CUGUARD_HOOK(cuInit, initialize),
    CUGUARD_HOOK(cuCtxDestroy_v2, destroy_context),
    CUGUARD_HOOK(cuDevicePrimaryCtxReset_v2, reset_primary),
    CUGUARD_HOOK(cuDevicePrimaryCtxRelease_v2, release_primary),
    {"cuDevicePrimaryCtxReset", adapt<CUresult(CUdevice), reset_primary>},
    {"cuDevicePrimaryCtxRelease", adapt<CUresult(CUdevice), release_primary>},
    CUGUARD_HOOK(cuCtxSynchronize, synchronize_context),
    {"cuCtxSynchronize_v2", synchronize_context},
    CUGUARD_HOOK(cuStreamSynchronize, synchronize_stream),
});

}  // namespace

std::span<const Hook> context_hooks() { return kHooks; }

}  // namespace cuguard::preload
