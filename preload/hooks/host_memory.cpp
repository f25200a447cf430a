#include "hooks/host_memory.hpp"

#include <cerrno>

#include "hooks/hook.hpp"

namespace cuguard::preload {
namespace {

template <class Event>
bool tell(std::string_view name, arch::ReturnSlot origin, const Event& event) {
  // The driver frees and unmaps memory of its own, and so does cuguard.
  runtime::Session* session = runtime::Session::if_started();
  if (session == nullptr || Call::is_any_running() || locks_held != 0) return true;
  const int saved_errno = errno;
  const bool may_go_ahead = session->tell(name, origin, event);
  errno = saved_errno;
  return may_go_ahead;
}

}  // namespace

bool tell_release(const void* pointer, const char* name, arch::ReturnSlot origin) noexcept {
  return tell(name, origin, events::HostRelease{address_of(pointer)});
}

void tell_unmap(const void* address, std::size_t size, arch::ReturnSlot origin) noexcept {
  tell("munmap", origin, events::HostUnmap{address_of(address), size});
}

}  // namespace cuguard::preload
