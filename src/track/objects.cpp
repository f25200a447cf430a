#include "track/objects.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"

namespace cuguard::track {

std::size_t Objects::KeyHash::operator()(const Key& key) const { return mix(key.scope, key.value); }

// Handles that are addresses share one scope, so that a destroy of the wrong type finds its object.
Objects::Key Objects::key_of(const Handle& handle) {
  const Resource& resource = *handle.resource;
  if (!resource.is_numbered) return {0, handle.value};
  const bool per_context = resource.dies_with_context && !resource.is_library_handle;
  return {mix(reinterpret_cast<std::uintptr_t>(&resource), per_context ? handle.context : 0),
          handle.value};
}

void Objects::add(const Handle& handle, const SiteKey& key, std::uint64_t size) {
  const auto [entry, is_new] = objects_.try_emplace(key_of(handle));
  Object& object = entry->second;
  if (!is_new && !object.is_live()) {
    buried_.remove(object);
  } else if (!is_new) {
    if (&object.resource() == handle.resource && object.is_owed) {
      ++object.references;
      return;
    }
    sites_.settle(object);
    sites_.close(object);
  }
  object = Object{};
  object.address = handle.value;
  object.context = handle.context;
  object.size = size;
  sites_.open(object, key);
}

void Objects::borrow(const Handle& handle) {
  const auto entry = objects_.find(key_of(handle));
  if (entry == objects_.end() || entry->second.is_live()) return;
  buried_.remove(entry->second);
  objects_.erase(entry);
}

Object* Objects::find(const Handle& handle) {
  const auto entry = objects_.find(key_of(handle));
  const bool found = entry != objects_.end() && &entry->second.resource() == handle.resource;
  return found ? &entry->second : nullptr;
}

void Objects::bury(Object& object, State state, const Event& event) {
  sites_.close(object);
  object.state = state;
  object.freed = event;
  if (buried_.size() >= kRemembered) {
    const Item& oldest = *buried_.oldest();
    borrow({&oldest.resource(), oldest.address, oldest.context});
  }
  buried_.push(object);
}

Release Objects::release(const Handle& handle, const Event& event) {
  const auto entry = objects_.find(key_of(handle));
  if (entry == objects_.end()) return {};
  Object& object = entry->second;
  const bool is_right_type = &object.resource() == handle.resource;
  // The address of a destroyed object of another type may be that of one we never saw created.
  if (!object.is_live() && !is_right_type) return {};

  Release release{object, std::nullopt};
  if (object.is_live() && --object.references != 0) return release;
  sites_.settle(object);
  if (object.is_live()) {
    if (!is_right_type) release.finding = mismatched_free(object, event.api);
    bury(object, State::freed, event);
  } else if (object.state == State::lost && object.resource().is_library_handle) {
    release.finding = finding_about(object, Kind::use_after_free,
                                    concat(event.api, " was given ", describe(object),
                                           " whose context ", object.freed.api, " had destroyed"),
                                    concat("call ", event.api, " before ", object.freed.api));
  } else {
    release.finding = double_free(object, event.api);
  }
  return release;
}

Release Objects::release_in_any_context(const Handle& handle, const Event& event) {
  if (!handle.resource->is_numbered) return release(handle, event);
  for (const auto& [key, object] : objects_) {
    if (object.is_live() && object.address == handle.value &&
        &object.resource() == handle.resource) {
      return release({handle.resource, handle.value, object.context}, event);
    }
  }
  return {};
}

void Objects::lose_context(std::uint64_t context, const Event& event) {
  std::vector<Object*> doomed;
  for (auto& [key, object] : objects_) {
    if (object.is_live() && object.context == context && object.resource().dies_with_context) {
      doomed.push_back(&object);
    }
  }
  for (Object* object : doomed) bury(*object, State::lost, event);
}

}  // namespace cuguard::track
