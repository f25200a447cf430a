// Streams, events, descriptors and other things that a program knows by a handle.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>

#include "model/operands.hpp"
#include "track/blocks.hpp"

namespace cuguard::track {

struct Object : Item {
  bool is_described = false;
  bool is_blamed = false;           // Its being undescribed has been reported.
  std::uint32_t users = 0;          // Threads that are inside it.
  StreamId stream = kLegacyStream;  // Of a library's handle.
};

class Objects {
 public:
  explicit Objects(Sites& sites) : sites_(sites) {}

  // Getting a handle that is live already adds a reference to it.
  void add(const Handle& handle, const SiteKey& key, std::uint64_t size = 0);

  // The handle now stands for something that the program does not own.
  void borrow(const Handle& handle);

  // Null unless the handle is, or last was, an object of that type.
  [[nodiscard]] Object* find(const Handle& handle);

  // Call this before the real function. A handle that was never seen is nothing wrong.
  Release release(const Handle& handle, const CallSite& call);

  // For a release that never reached the driver, whose context is therefore unknown.
  Release release_in_any_context(const Handle& handle, const CallSite& call);

  void lose_context(std::uint64_t context, const CallSite& call);

  // Also those that are destroyed, and still remembered.
  template <class Visit>
  void for_each(Visit visit) {
    for (const auto& [key, object] : objects_) visit(*object);
  }

 private:
  [[nodiscard]] Object* find_of_any_type(const Handle& handle);
  void bury(Object& object, State state, const CallSite& call);

  Sites& sites_;
  Pool<Object> pool_;
  boost::unordered_flat_map<std::uint64_t, Object*> objects_;
  ItemList buried_;
};

}  // namespace cuguard::track
