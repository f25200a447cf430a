// The driver's functions that make blocks of memory.

#include "hooks/allocate.hpp"

#include <fmt/core.h>

#include "call/outcome.hpp"
#include "device/captures.hpp"
#include "device/process_memory.hpp"
#include "device/red_zones.hpp"
#include "device/sampler.hpp"
#include "hooks/hooks.hpp"

namespace cuguard::preload {
namespace {

std::uint64_t result_at(Address result) {
  return *reinterpret_cast<const std::uint64_t*>(result.value);
}

bool is_made_to_fail(Call& call) {
  if (!call.is_judged() || !call.session().must_fail_allocation(call.stack())) return false;
  call.mark_explained();
  return true;
}

Status forward_and_explain(Call& call, const Resource& resource, std::uint64_t size) {
  const Status status = call.forward();
  if (status == CUDA_ERROR_OUT_OF_MEMORY && call.is_judged()) {
    report_out_of_memory(call, resource, size);
  }
  return status;
}

track::Item add_to_tracker(Call& call, const Resource& resource, const track::Extent& extent,
                           int device, std::optional<CUmemoryPool> pool) {
  const SiteKey site = call.site(resource, device);
  cuda_pages.add(extent.address, extent.size + extent.padding);
  track::Item block;
  std::uint64_t tracked_bytes = 0;
  {
    const auto tracker = call.session().tracker.lock();
    block = tracker->blocks.add(extent, site);
    tracked_bytes = tracker->sites.bytes_on(device);
  }
  if (is_on_device(resource.space)) {
    per_session<Sampler>().note_allocation(device, tracked_bytes, pool);
  }
  return block;
}

// For the functions whose first two parameters are the result and the size.
template <const Resource& kResource>
Status allocate(Call& call, Address result, std::size_t size) {
  constexpr std::size_t kSizeSlot = 1;
  if (size == 0 || !check_result_pointer(call, result)) return call.forward();
  if (is_made_to_fail(call)) return CUDA_ERROR_OUT_OF_MEMORY;

  RedZones& zones = per_session<RedZones>();
  const bool is_guarded = call.is_judged() && !call.session().options.passive;
  std::uint16_t padding = is_guarded ? zones.size_for(kResource, size) : 0;
  Status status = CUDA_ERROR_OUT_OF_MEMORY;
  if (padding != 0) {
    call.set_argument(kSizeSlot, size + padding);
    status = call.forward();
    call.set_argument(kSizeSlot, size);
  }
  if (status == CUDA_ERROR_OUT_OF_MEMORY) {
    padding = 0;
    status = forward_and_explain(call, kResource, size);
  }
  if (status != CUDA_SUCCESS) return status;
  const track::Item block = add_block(
      call, kResource, {result_at(result), size, current_context(), padding}, current_device());
  if (padding != 0) zones.add(block);
  return status;
}

Status allocate_pitched(Call& call, CUdeviceptr* result, const std::size_t* pitch,
                        std::size_t width, std::size_t height) {
  if (!check_result_pointer(call, Address(result))) return call.forward();
  const Status status = forward_allocation(call, resources::device_memory, width * height);
  if (status == CUDA_SUCCESS && *result != 0) {
    add_block(call, resources::device_memory, {*result, *pitch * height, current_context()},
              current_device());
  }
  return status;
}

Status allocate_from_pool(Call& call, CUdeviceptr* result, std::size_t size, CUmemoryPool pool,
                          CUstream stream) {
  const Resource& resource = resources::stream_ordered_memory;
  if (size == 0 || !check_result_pointer(call, Address(result))) return call.forward();
  const Status status = forward_allocation(call, resource, size);
  if (status != CUDA_SUCCESS) return status;
  if (per_session<Captures>().is_capturing(resolve_stream(stream, call.has_per_thread_stream()))) {
    // It belongs to the graph, which allocates it anew at each launch.
    call.session().tracker->blocks.forget(*result, *result + size);
    return status;
  }
  // A pool that the program made may be on the host.
  const bool is_on_host =
      pool != nullptr && ProcessMemory(call.session()).probe(*result) == track::Where::shared;
  add_to_tracker(call, is_on_host ? resources::host_pool_memory : resource, {*result, size},
                 current_device(), pool);
  return status;
}

Status allocate_async(Call& call, CUdeviceptr* result, std::size_t size, CUstream stream) {
  return allocate_from_pool(call, result, size, nullptr, stream);
}

Status register_memory(Call& call, Address address, std::size_t size) {
  const Status status = call.forward();
  if (status == CUDA_SUCCESS && size != 0) {
    add_block(call, resources::registered_memory, {address, size, current_context()},
              current_device());
  }
  return status;
}

template <const Resource& kResource>
Status import_memory(Call& call, const CUdeviceptr* result) {
  const Status status = call.forward();
  CUdeviceptr base = 0;
  std::size_t size = 0;
  if (status != CUDA_SUCCESS ||
      driver().cuMemGetAddressRange(&base, &size, *result) != CUDA_SUCCESS) {
    return status;
  }
  // Opening a handle again gives the same memory, and takes a close of its own.
  if (!call.session().tracker->blocks.retain(*result)) {
    add_block(call, kResource, {*result, base + size - *result, current_context()},
              current_device());
  }
  return status;
}

constexpr auto kHooks = std::to_array<Hook>({
    CUGUARD_HOOK(cuMemAlloc_v2, allocate<resources::device_memory>),
    CUGUARD_HOOK(cuMemAllocManaged, allocate<resources::managed_memory>),
    CUGUARD_HOOK(cuMemAllocHost_v2, allocate<resources::pinned_memory>),
    CUGUARD_HOOK(cuMemHostAlloc, allocate<resources::pinned_memory>),
    CUGUARD_HOOK(cuMemAllocPitch_v2, allocate_pitched),
    CUGUARD_HOOK(cuMemAllocAsync, allocate_async),
    CUGUARD_HOOK(cuMemAllocFromPoolAsync, allocate_from_pool),
    CUGUARD_HOOK(cuMemHostRegister_v2, register_memory),
    CUGUARD_HOOK(cuIpcOpenMemHandle_v2, import_memory<resources::ipc_memory>),
    {"cuIpcOpenMemHandle",
     adapt<decltype(cuIpcOpenMemHandle_v2), import_memory<resources::ipc_memory>>},
    CUGUARD_HOOK(cuMemPoolImportPointer, import_memory<resources::imported_pool_memory>),
});

}  // namespace

std::span<const Hook> allocation_hooks() { return kHooks; }

track::Item add_block(Call& call, const Resource& resource, const track::Extent& extent,
                      int device) {
  return add_to_tracker(call, resource, extent, device, std::nullopt);
}

Status forward_allocation(Call& call, const Resource& resource, std::uint64_t size) {
  return is_made_to_fail(call) ? CUDA_ERROR_OUT_OF_MEMORY
                               : forward_and_explain(call, resource, size);
}

bool check_result_pointer(Call& call, std::uint64_t result) {
  if (!call.is_outermost()) return result != 0;
  const std::optional<track::Item> block = ProcessMemory(call.session()).find(result);
  const bool is_on_device = block && block->is_live() && block->resource().reach == Reach::device;
  if (result != 0 && !is_on_device) return true;
  call.report({Kind::null_argument,
               fmt::format("{} was given {} as the place for its result", call.api(),
                           is_on_device ? "a device pointer" : "null"),
               fmt::format("pass the address of the pointer: {}(&pointer, ...)", call.api())});
  return false;
}

}  // namespace cuguard::preload
