// The handlers for objects whose handles the API table cannot tell from other numbers.
#pragma once

#include "hooks/hook.hpp"

namespace cuguard::preload {

Status destroy(Call& call, const Handle& handle);

// Each of these is for a function whose first parameter receives, or is, the handle.

template <const Resource& kResource>
Status obtain(Call& call, const Address* handle) {
  return call.then_tell([=] { return events::Create{{&kResource, *handle}}; });
}

template <const Resource& kResource>
Status dispose(Call& call, Address handle) {
  return destroy(call, {&kResource, handle});
}

template <const Resource& kResource>
Status use(Call& call, Address handle) {
  call.tell(events::Need{{&kResource, handle}});
  return call.submit();
}

}  // namespace cuguard::preload
