// The driver's virtual memory management. Its bytes are counted where they are mapped, since
// programs usually release a handle as soon as they have mapped it.

#include "hooks/objects.hpp"

namespace cuguard::preload {
namespace {

using resources::memory_handle;

Status create_physical(Call& call, const Address* handle, std::size_t size) {
  if (call.submit(events::Demand{&resources::mapping, size}) == status::success) {
    call.tell(events::Create{{&memory_handle, *handle}, size});
  }
  return call.status();
}

Status map(Call& call, Address address, std::size_t size, Unused /*offset*/, Address handle) {
  const Status status = call.then_tell([=] {
    return events::Adopt{&resources::mapping, address, size};
  });
  // A handle that was released while it is mapped lives on, so only the driver can tell.
  if (status != status::success) call.tell(events::Need{{&memory_handle, handle}});
  return status;
}

Status unmap(Call& call, Address address, std::size_t size) {
  return call.submit(events::Unmap{address, size});
}

}  // namespace

CUGUARD_HOOK(create_physical_memory, create_physical)
CUGUARD_HOOK(obtain_memory_handle, obtain<memory_handle>)
CUGUARD_HOOK(release_memory_handle, dispose<memory_handle>)
CUGUARD_HOOK(reserve_addresses, obtain<resources::address_range>)
CUGUARD_HOOK(free_addresses, dispose<resources::address_range>)
CUGUARD_HOOK(map_memory, map)
CUGUARD_HOOK(unmap_memory, unmap)

}  // namespace cuguard::preload
