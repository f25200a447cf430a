// Creating, using and destroying objects, for any API.
#pragma once

#include "call/call.hpp"

namespace cuguard::preload {

track::Handle handle_of(const Resource& resource, std::uint64_t value);
std::uint64_t value_of(const Call& call, const Role& role);

// After a call that made an object.
void add_object(Call& call, const Resource& resource, std::uint64_t value, std::uint64_t size = 0);

// Forwards or refuses a call that destroys one.
Status destroy_object(Call& call, const Resource& resource, std::uint64_t value);

// These report the use of a destroyed object, and return whether the call may go ahead.
bool check_object(Call& call, const Resource& resource, std::uint64_t value);
bool check_object_arguments(Call& call);

// Handles that a call returned without creating them are alive, whatever was known before.
void note_borrowed_objects(Call& call);

// After objects ended in some other way than by destroy_object.
void note_objects_ended();

template <const Resource& kResource>
Status destroy(Call& call, Address handle) {
  return destroy_object(call, kResource, handle);
}

template <const Resource& kResource>
Status use(Call& call, Address handle) {
  return check_object(call, kResource, handle) ? call.forward() : call.refuse();
}

}  // namespace cuguard::preload
