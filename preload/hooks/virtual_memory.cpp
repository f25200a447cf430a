// The driver's virtual memory management. Its bytes are counted where they are mapped, since
// programs usually release a handle as soon as they have mapped it.

#include "device/driver.hpp"
#include "hooks/allocate.hpp"
#include "hooks/hooks.hpp"
#include "hooks/objects.hpp"
#include "tables/cuda_objects.hpp"

namespace cuguard::preload {
namespace {

Status create(Call& call, const CUmemGenericAllocationHandle* handle, std::size_t size) {
  const Status status = forward_allocation(call, resources::mapping, size);
  if (status == CUDA_SUCCESS) add_object(call, kMemoryHandle, *handle, size);
  return status;
}

template <const Resource& kResource>
Status obtain(Call& call, const unsigned long long* handle) {
  const Status status = call.forward();
  if (status == CUDA_SUCCESS) add_object(call, kResource, *handle);
  return status;
}

Status map(Call& call, Address address, std::size_t size, Unused /*offset*/, Address handle) {
  // A handle that was released while it is mapped lives on, so only the driver can tell.
  const Status status = call.forward();
  if (status == CUDA_SUCCESS) {
    add_block(call, resources::mapping, {address, size}, current_device());
  } else {
    check_object(call, kMemoryHandle, handle);
  }
  return status;
}

Status unmap(Call& call, Address address, std::size_t size) {
  const track::CallSite event = call.event();
  std::vector<track::Item> unmapped;
  std::optional<Finding> finding;
  {
    const auto tracker = call.session().tracker.lock();
    for (const track::Item* block : tracker->blocks.overlapping(address, address + size)) {
      if (block->is_live() && &block->resource() == &resources::mapping) unmapped.push_back(*block);
    }
    for (const track::Item& block : unmapped) {
      tracker->release(block.address, Releaser::unmap, event);
    }
    // Unmapping what is not mapped can succeed, so only a range that we know of is judged.
    if (unmapped.empty() && tracker->blocks.find(address) != nullptr) {
      finding = tracker->release(address, Releaser::unmap, event).finding;
    }
  }
  if (finding) call.report(*std::move(finding));
  const Status status = call.forward();
  if (status == CUDA_ERROR_INVALID_VALUE) {
    for (const track::Item& block : unmapped) call.session().tracker->blocks.restore(block);
  }
  return status;
}

constexpr auto kHooks = std::to_array<Hook>({
    CUGUARD_HOOK(cuMemCreate, create),
    CUGUARD_HOOK(cuMulticastCreate, obtain<kMemoryHandle>),
    CUGUARD_HOOK(cuMemImportFromShareableHandle, obtain<kMemoryHandle>),
    CUGUARD_HOOK(cuMemRetainAllocationHandle, obtain<kMemoryHandle>),
    CUGUARD_HOOK(cuMemRelease, destroy<kMemoryHandle>),
    CUGUARD_HOOK(cuMemAddressReserve, obtain<kAddressRange>),
    CUGUARD_HOOK(cuMemAddressFree, destroy<kAddressRange>),
    CUGUARD_HOOK(cuMemMap, map),
    CUGUARD_HOOK(cuMemUnmap, unmap),
});

}  // namespace

std::span<const Hook> virtual_memory_hooks() { return kHooks; }

}  // namespace cuguard::preload
