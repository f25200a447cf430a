// The functions that release blocks of memory.

#include "hooks/hook.hpp"

namespace cuguard::preload {
namespace {

template <Releaser kReleaser>
Status release(Call& call, Address address) {
  return call.submit(events::Release{address, kReleaser});
}

Status release_on_stream(Call& call, Address address) {
  return call.submit(events::Release{address, Releaser::device_free, call.stream()});
}

template <Releaser kReleaser>
Status ask_to_release(Call& call, Address address) {
  return call.submit(events::RuntimeRelease{address, kReleaser});
}

}  // namespace

CUGUARD_HOOK(free_device, release<Releaser::device_free>)
CUGUARD_HOOK(free_pinned, release<Releaser::host_free>)
CUGUARD_HOOK(unregister_memory, release<Releaser::unregister>)
CUGUARD_HOOK(close_ipc_memory, release<Releaser::ipc_close>)
CUGUARD_HOOK(free_async, release_on_stream)
CUGUARD_HOOK(runtime_free_device, ask_to_release<Releaser::device_free>)
CUGUARD_HOOK(runtime_free_pinned, ask_to_release<Releaser::host_free>)
CUGUARD_HOOK(runtime_unregister, ask_to_release<Releaser::unregister>)
CUGUARD_HOOK(runtime_close_ipc, ask_to_release<Releaser::ipc_close>)

}  // namespace cuguard::preload
