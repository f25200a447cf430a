#include "track/objects.hpp"

#include "text/hash.hpp"

namespace cuguard::track {
namespace {

// Handles that are addresses share one scope, so that a destroy of the wrong type finds its object.
// Numbered ones are hashed with theirs: at 64 bits no keys collide.
std::uint64_t key_of(const Handle& handle) {
  const Resource& resource = *handle.resource;
  if (!resource.is_numbered) return ~handle.value;
  const bool per_context = resource.dies_with_context && !resource.is_library_handle;
  const std::uint64_t type = mix(0, reinterpret_cast<std::uintptr_t>(&resource));
  return mix(mix(type, per_context ? handle.context : 0), handle.value);
}

}  // namespace

Object* Objects::find_of_any_type(const Handle& handle) {
  const auto found = objects_.find(key_of(handle));
  return found != objects_.end() ? found->second : nullptr;
}

void Objects::add(const Handle& handle, const SiteKey& key, std::uint64_t size) {
  Object*& entry = objects_[key_of(handle)];
  if (entry == nullptr) {
    entry = &pool_.make();
  } else if (!entry->is_live()) {
    buried_.remove(*entry);
  } else if (&entry->resource() == handle.resource && entry->is_owed) {
    ++entry->references;
    return;
  } else {
    sites_.settle(*entry);
    sites_.close(*entry);
  }
  Object& object = *entry;
  // A library may still hold what the program has released, and now gets again.
  const std::uint16_t loans = object.loans;
  object = Object{};
  object.loans = loans;
  object.address = handle.value;
  object.context = handle.context;
  object.size = size;
  sites_.open(object, key);
}

void Objects::borrow(const Handle& handle) {
  Object* object = find_of_any_type(handle);
  if (object == nullptr || object->is_live()) return;
  buried_.remove(*object);
  objects_.erase(key_of(handle));
  pool_.drop(*object);
}

Object* Objects::find(const Handle& handle) {
  Object* object = find_of_any_type(handle);
  return object != nullptr && &object->resource() == handle.resource ? object : nullptr;
}

void Objects::bury(Object& object, State state, const CallSite& call) {
  sites_.close(object);
  object.state = state;
  object.freed = call;
  if (buried_.size() >= kRemembered) {
    const Item& oldest = *buried_.oldest();
    borrow({&oldest.resource(), oldest.address, oldest.context});
  }
  buried_.push(object);
}

Release Objects::release(const Handle& handle, const CallSite& call) {
  Object* found = find_of_any_type(handle);
  if (found == nullptr) return {};
  Object& object = *found;
  const bool is_right_type = &object.resource() == handle.resource;
  // The address of a destroyed object of another type may be that of one we never saw created.
  if (!object.is_live() && !is_right_type) return {};

  Release release{object, object.is_live() ? Outcome::released : Outcome::repeated};
  if (object.is_live() && --object.references != 0) return release;
  sites_.settle(object);
  if (!is_right_type) release.outcome = Outcome::mismatched;
  if (object.is_live()) bury(object, State::freed, call);
  return release;
}

Release Objects::release_in_any_context(const Handle& handle, const CallSite& call) {
  if (!handle.resource->is_numbered) return release(handle, call);
  const Object* match = nullptr;
  for (const auto& [key, object] : objects_) {
    const bool is_same = object->address == handle.value && &object->resource() == handle.resource;
    if (is_same && object->is_live()) match = object;
  }
  return match != nullptr ? release({handle.resource, handle.value, match->context}, call)
                          : Release{};
}

void Objects::lose_context(std::uint64_t context, const CallSite& call) {
  std::vector<Object*> doomed;
  for (const auto& [key, object] : objects_) {
    if (object->is_live() && object->context == context && object->resource().dies_with_context) {
      doomed.push_back(object);
    }
  }
  for (Object* object : doomed) bury(*object, State::lost, call);
}

}  // namespace cuguard::track
