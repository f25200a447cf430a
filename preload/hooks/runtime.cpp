// The few mistakes in runtime calls that never reach the driver.

#include <cuda_runtime_api.h>

#include "call/outcome.hpp"
#include "hooks/allocate.hpp"
#include "hooks/hooks.hpp"
#include "track/check_copy.hpp"

namespace cuguard::preload {
namespace {

Status allocate(Call& call, Address result) {
  // A device pointer there would crash the runtime.
  if (check_result_pointer(call, result) || result == 0) return call.forward();
  return call.refuse(cudaErrorInvalidValue);
}

// After its shutdown, and in a dead context, the runtime may answer a free by itself.
template <Releaser kReleaser>
Status free_block(Call& call, Address address) {
  const Status status = call.forward();
  if (address == 0 || status == cudaSuccess || call.has_released() ||
      !counts_as_release(call, status)) {
    return status;
  }
  const track::CallSite event = call.event();
  const track::Release release = call.session().tracker->release(address, kReleaser, event);
  if (release.finding && release.item) call.report(*release.finding);
  if (release.is_proper() && is_shutdown(status)) report_late_free(call, *release.item);
  return status;
}

Status copy_symbol(Call& call, const void* symbol, std::size_t bytes, std::size_t offset) {
  const Status status = call.forward();
  if (status != cudaErrorInvalidValue || call.is_explained()) return status;
  // Only now: asking about a symbol that is not one would set the program's last error.
  auto* const get_size = CUGUARD_SIBLING(call, cudaGetSymbolSize);
  std::size_t size = 0;
  if (get_size == nullptr || get_size(&size, symbol) != cudaSuccess) return status;
  if (auto finding = track::check_symbol_copy(call.api(), offset, bytes, size)) {
    call.report(*std::move(finding));
  }
  return status;
}

Status copy_to_symbol(Call& call, const void* symbol, Unused /*source*/, std::size_t bytes,
                      std::size_t offset) {
  return copy_symbol(call, symbol, bytes, offset);
}

Status copy_from_symbol(Call& call, Unused /*destination*/, const void* symbol, std::size_t bytes,
                        std::size_t offset) {
  return copy_symbol(call, symbol, bytes, offset);
}

constexpr auto kHooks = std::to_array<Hook>({
    CUGUARD_HOOK(cudaMalloc, allocate),
    CUGUARD_HOOK(cudaMallocHost, allocate),
    CUGUARD_HOOK(cudaHostAlloc, allocate),
    CUGUARD_HOOK(cudaMallocManaged, allocate),
    CUGUARD_HOOK(cudaMallocPitch, allocate),
    CUGUARD_HOOK(cudaMalloc3D, allocate),
    CUGUARD_HOOK(cudaMallocAsync, allocate),
    CUGUARD_HOOK(cudaMallocFromPoolAsync, allocate),
    CUGUARD_HOOK(cudaFree, free_block<Releaser::device_free>),
    CUGUARD_HOOK(cudaFreeAsync, free_block<Releaser::device_free>),
    CUGUARD_HOOK(cudaFreeHost, free_block<Releaser::host_free>),
    CUGUARD_HOOK(cudaHostUnregister, free_block<Releaser::unregister>),
    CUGUARD_HOOK(cudaIpcCloseMemHandle, free_block<Releaser::ipc_close>),
    CUGUARD_HOOK(cudaMemcpyToSymbol, copy_to_symbol),
    CUGUARD_HOOK(cudaMemcpyToSymbolAsync, copy_to_symbol),
    CUGUARD_HOOK(cudaMemcpyFromSymbol, copy_from_symbol),
    CUGUARD_HOOK(cudaMemcpyFromSymbolAsync, copy_from_symbol),
});

}  // namespace

std::span<const Hook> runtime_hooks() { return kHooks; }

}  // namespace cuguard::preload
