// Creating and destroying the objects that the API table knows by their types.

#include "hooks/objects.hpp"

#include <algorithm>

namespace cuguard::preload {
namespace {

Handle first_handle(const Call& call, bool is_output) {
  return call.handle(
      *std::ranges::find(call.handle_parameters(), is_output, &api::HandleParameter::is_output));
}

Status create_first(Call& call) {
  return call.then_tell([&] { return events::Create{first_handle(call, true)}; });
}

Status destroy_first(Call& call) { return destroy(call, first_handle(call, false)); }

Status initialize_first(Call& call) {
  call.tell(events::Borrow{first_handle(call, false)});
  return call.submit();
}

}  // namespace

Status destroy(Call& call, const Handle& handle) {
  if (call.layer() == Layer::runtime) return call.submit(events::RuntimeDestroy{handle});
  const elf::Module* library = handle.resource->is_plain_data ? call.provider() : nullptr;
  return call.submit(events::Destroy{handle,
                                     {reinterpret_cast<Status (*)(Address)>(call.real()),
                                      library != nullptr ? &library->is_loaded : nullptr}});
}

CUGUARD_HOOK(create_object, create_first)
CUGUARD_HOOK(destroy_object, destroy_first)
CUGUARD_HOOK(initialize_in_place, initialize_first)

}  // namespace cuguard::preload
