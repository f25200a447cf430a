// The driver's functions that release blocks of memory.

#include "call/outcome.hpp"
#include "device/captures.hpp"
#include "device/quarantines.hpp"
#include "device/red_zones.hpp"
#include "hooks/hooks.hpp"

namespace cuguard::preload {
namespace {

using track::Item;

bool is_guarded(const Call& call, const Item& block) {
  const Resource& resource = block.resource();
  const bool is_own_memory = &resource == &resources::device_memory ||
                             &resource == &resources::managed_memory ||
                             &resource == &resources::pinned_memory;
  return is_own_memory && block.key().holder == Holder::program && !call.session().options.passive;
}

// Checks the block's red zone and puts it in quarantine. Waits for the device, as a free does.
Status free_guarded(Call& call, const Item& block) {
  const bool may_hold = !block.is_exported && Quarantines::can_hold_memory_of(block);
  const auto no_capture = per_session<Captures>().exclude();
  if (!no_capture) return call.forward();
  Quarantines& quarantines = per_session<Quarantines>();
  const ContextScope scope(block.context);
  if (may_hold || block.zone == track::Zone::written) {
    if (!scope.is_entered() || driver().cuCtxSynchronize() != CUDA_SUCCESS) return call.forward();
    call.session().faults.note_idle_device();
    if (std::optional<Finding> overrun = RedZones::check(block)) {
      call.report(*std::move(overrun));
    }
  }
  if (may_hold) {
    quarantines.hold(block);
    return CUDA_SUCCESS;
  }
  const Status status = call.forward();
  if (status == CUDA_SUCCESS && !block.is_exported) quarantines.reserve_addresses_of(block);
  return status;
}

Status free_properly(Call& call, const Item& block, bool is_async) {
  Status status = CUDA_SUCCESS;
  if (!is_async && is_guarded(call, block)) {
    status = free_guarded(call, block);
  } else if (is_async && block.zone == track::Zone::written &&
             block.resource().space == Space::device) {
    // The write of its zone may still be queued on another stream, so the address must stay ours.
    per_session<Quarantines>().hold(block);
  } else {
    status = call.forward();
  }
  if (!counts_as_release(call, status)) {
    call.session().tracker->blocks.restore(block);
    return status;
  }
  if (block.padding != 0) per_session<RedZones>().note_released(block);
  if (is_shutdown(status)) report_late_free(call, block);
  return status;
}

Status free_wrongly(Call& call, const track::Release& release) {
  if (release.is_certain) {
    call.report(*release.finding);
    const bool is_ours = release.item->state == track::State::held;
    return is_ours ? CUDA_ERROR_INVALID_VALUE : call.forward();
  }
  const Status status = call.forward();
  const bool is_rejected =
      status == CUDA_ERROR_INVALID_VALUE || status == CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
  // A pool takes its memory back twice without complaint, and nobody else can have been given it.
  const bool is_pools = release.item && release.item->resource().space == Space::stream_ordered;
  const bool went_with_context = release.item && release.item->state == track::State::lost &&
                                 status != CUDA_SUCCESS && status != CUDA_ERROR_INVALID_CONTEXT;
  if (is_rejected || is_pools || went_with_context || (release.item && kills_context(status))) {
    call.report(*release.finding);
  }
  return status;
}

Status release(Call& call, std::uint64_t address, Releaser releaser, bool is_async) {
  if (address == 0) return call.forward();
  runtime::Session& session = call.session();
  if (!session.options.passive) per_session<RedZones>().stop_writing(address);
  const track::CallSite event = call.event();
  const track::Release release = session.tracker->release(address, releaser, event);
  call.mark_released();
  if (release.finding) return free_wrongly(call, release);
  return release.item ? free_properly(call, *release.item, is_async) : call.forward();
}

template <Releaser kReleaser>
Status free_block(Call& call, Address address) {
  return release(call, address, kReleaser, false);
}

Status free_async(Call& call, Address address, CUstream stream) {
  // In a capture this only adds a node, which frees the graph's own memory.
  if (per_session<Captures>().is_capturing(resolve_stream(stream, call.has_per_thread_stream()))) {
    call.mark_released();
    return call.forward();
  }
  return release(call, address, Releaser::device_free, true);
}

constexpr auto kHooks = std::to_array<Hook>({
    CUGUARD_HOOK(cuMemFree_v2, free_block<Releaser::device_free>),
    CUGUARD_HOOK(cuMemFreeHost, free_block<Releaser::host_free>),
    CUGUARD_HOOK(cuMemHostUnregister, free_block<Releaser::unregister>),
    CUGUARD_HOOK(cuIpcCloseMemHandle, free_block<Releaser::ipc_close>),
    CUGUARD_HOOK(cuMemFreeAsync, free_async),
});

}  // namespace

std::span<const Hook> free_hooks() { return kHooks; }

}  // namespace cuguard::preload
