// The functions that make blocks of memory.

#include "hooks/hook.hpp"

namespace cuguard::preload {
namespace {

// `complete` gets the request once the driver has made the block.
template <class Complete = void (*)(events::Allocate&)>
[[gnu::always_inline]] inline Status submit_allocation(
    Call& call, const Address* result, events::Allocate request,
    Complete complete = [](events::Allocate&) {}) {
  constexpr std::size_t kSizeSlot = 1;
  call.tell(events::Result{address_of(result)});
  return call.submit(
      request, [&]() __attribute__((always_inline)) {
        if (request.may_pad) call.set_argument(kSizeSlot, request.size + request.padding);
        const Status status = call.forward();
        if (status != status::success) return status;
        request.address = *result;
        complete(request);
        return status;
      });
}

template <const Resource& kResource>
Status allocate(Call& call, const Address* result, std::size_t size) {
  if (size == 0) return call.submit();
  return submit_allocation(call, result, {{&kResource, size}, true});
}

Status allocate_pitched(Call& call, const Address* result, const std::size_t* pitch,
                        std::size_t width, std::size_t height) {
  return submit_allocation(
      call, result, {{&resources::device_memory, width * height}}, [=](events::Allocate& made) {
        made.size = *pitch * height;
        if (*pitch <= UINT32_MAX) {
          made.pitch = {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(*pitch)};
        }
      });
}

Status allocate_from_pool(Call& call, const Address* result, std::size_t size, Address pool) {
  if (size == 0) return call.submit();
  return submit_allocation(call, result,
                           {{&resources::stream_ordered_memory, size}, false, call.stream(), pool});
}

Status allocate_async(Call& call, const Address* result, std::size_t size) {
  return allocate_from_pool(call, result, size, 0);
}

Status register_memory(Call& call, Address address, std::size_t size) {
  return call.then_tell([=] {
    return events::Adopt{&resources::registered_memory, address, size};
  });
}

template <const Resource& kResource>
Status import_memory(Call& call, const Address* result) {
  return call.then_tell([=] { return events::Import{&kResource, *result}; });
}

Status runtime_allocate(Call& call, Address result) {
  call.tell(events::Result{result});
  return call.submit();
}

}  // namespace

CUGUARD_HOOK(allocate_device, allocate<resources::device_memory>)
CUGUARD_HOOK(allocate_managed, allocate<resources::managed_memory>)
CUGUARD_HOOK(allocate_pinned, allocate<resources::pinned_memory>)
CUGUARD_HOOK(allocate_pitched, preload::allocate_pitched)
CUGUARD_HOOK(allocate_async, preload::allocate_async)
CUGUARD_HOOK(allocate_from_pool, preload::allocate_from_pool)
CUGUARD_HOOK(register_memory, preload::register_memory)
CUGUARD_HOOK(open_ipc_memory, import_memory<resources::ipc_memory>)
CUGUARD_HOOK(import_pool_memory, import_memory<resources::imported_pool_memory>)
CUGUARD_HOOK(runtime_allocate, preload::runtime_allocate)

}  // namespace cuguard::preload
