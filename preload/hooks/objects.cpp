#include "hooks/objects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "call/outcome.hpp"
#include "device/driver.hpp"
#include "device/process_memory.hpp"
#include "hooks/hooks.hpp"
#include "os/readable.hpp"
#include "text/strings.hpp"

namespace cuguard::preload {
namespace {

// Spares the lock to a thread that keeps using one stream or handle.
struct LastChecked {
  std::uint64_t value;
  std::uint64_t endings;
};
constinit thread_local LastChecked last_checked{};
constinit std::atomic<std::uint64_t> endings = 1;

// A destroyed descriptor's address is reused at once, which would hide a stale handle. So the
// real destruction waits here.
struct Postponed {
  Status (*destroy)(std::uint64_t);
  const elf::Module* library;
  std::uint64_t value;
};

void postpone_destruction(const Call& call, std::uint64_t value) {
  constexpr std::size_t kMostPostponed = 32;
  std::optional<Postponed> due;
  const Postponed added{reinterpret_cast<Status (*)(std::uint64_t)>(call.real()),
                        elf::module_at(call.real()), value};
  {
    const auto waiting = per_session<Locked<std::deque<Postponed>>>().lock();
    waiting->push_back(added);
    if (waiting->size() <= kMostPostponed) return;
    due = waiting->front();
    waiting->pop_front();
  }
  if (due->library != nullptr && due->library->is_loaded) due->destroy(due->value);
}

// Null, and the constants for the default streams.
bool is_no_object(const Resource& resource, std::uint64_t value) {
  return !resource.is_numbered && value <= 2;
}

const Role& first_role(const Function& function, bool is_output) {
  return *std::find_if(function.roles.begin(), function.roles.end(),
                       [&](const Role& role) { return role.is_output == is_output; });
}

bool has_role(const Function& function, bool is_output) {
  return std::any_of(function.roles.begin(), function.roles.end(),
                     [&](const Role& role) { return role.is_output == is_output; });
}

bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return contains(name, word); });
}

bool destroys_its_object(const Function& function) {
  return function.releases && function.roles.size() == 1 && !function.roles[0].is_output &&
         function.roles[0].slot == 0;
}

Status create_by_role(Call& call) {
  const Role& role = first_role(call.function(), true);
  const Status status = call.forward();
  if (status == 0) add_object(call, *role.resource, value_of(call, role));
  return status;
}

Status destroy_by_role(Call& call) {
  const Role& role = first_role(call.function(), false);
  return destroy_object(call, *role.resource, value_of(call, role));
}

// cuBLASLt descriptors can be set up in the program's own memory, which may once have been one.
Status initialize_in_place(Call& call) {
  const Role& role = first_role(call.function(), false);
  call.session().tracker->objects.borrow({role.resource, value_of(call, role)});
  return call.forward();
}

// The driver's hook does the tracking, unless the runtime never gets that far.
Status destroy_through_runtime(Call& call, const Resource& resource, std::uint64_t value) {
  const track::Handle handle = handle_of(resource, value);
  bool is_destroyed = false;
  if (const auto tracker = call.session().tracker.lock();
      const auto* object = tracker->objects.find(handle)) {
    is_destroyed = !object->is_live();
  }
  // The runtime may look into the object before it calls the driver.
  const Status status = is_destroyed && call.is_judged() && !call.session().options.passive
                            ? call.function().api->refusal
                            : call.forward();
  if (call.has_released() || !(is_destroyed || counts_as_release(call, status))) return status;
  const track::CallSite event = call.event();
  const track::Release release =
      is_destroyed ? call.session().tracker->objects.release(handle, event)
                   : call.session().tracker->objects.release_in_any_context(handle, event);
  if (release.finding) call.report(*release.finding);
  if (release.is_proper() && is_shutdown(status)) report_late_free(call, *release.item);
  note_objects_ended();
  return status;
}

}  // namespace

void attach_object_hook(Function& function) {
  const std::string_view name = function.name;
  function.releases =
      has_word(name, {"Destroy", "_destroy", "Free", "Release", "Unregister", "Unmap", "Close"}) &&
      !has_word(name, {"Node", "UserObject", "cufftXt"});
  function.creates = has_role(function, true) &&
                     has_word(name, {"Create", "_create", "cufftPlan", "Instantiate", "Clone",
                                     "OpenEventHandle", "ImportFromShareableHandle"});
  function.lends = has_role(function, true) && !function.creates;
  // Objects are tracked where the driver makes them, whichever runtime asked.
  if (function.creates && function.api->layer != Layer::runtime) {
    function.handler = create_by_role;
  } else if (destroys_its_object(function)) {
    function.handler = destroy_by_role;
  } else if (name.ends_with("Init_internal") && has_role(function, false)) {
    function.handler = initialize_in_place;
  } else if (name.starts_with("cudnn") && has_role(function, false)) {
    function.handler = cudnn_descriptor_handler(name);
  }
}

track::Handle handle_of(const Resource& resource, std::uint64_t value) {
  const bool needs_context = resource.is_numbered && resource.dies_with_context;
  return {&resource, value, needs_context ? current_context() : 0};
}

std::uint64_t value_of(const Call& call, const Role& role) {
  if (!role.is_output) {
    return role.is_int ? call.argument<std::uint32_t>(role.slot)
                       : call.argument<std::uint64_t>(role.slot);
  }
  return role.is_int ? *call.argument<std::uint32_t*>(role.slot)
                     : *call.argument<std::uint64_t*>(role.slot);
}

void add_object(Call& call, const Resource& resource, std::uint64_t value, std::uint64_t size) {
  // A library's own streams, events and descriptors are nobody else's business.
  if (call.is_vendors() && size == 0) {
    call.session().tracker->objects.borrow(handle_of(resource, value));
    return;
  }
  const track::Handle handle{&resource, value, resource.dies_with_context ? current_context() : 0};
  const SiteKey site = call.site(resource, resource.space != Space::none ? current_device() : 0);
  call.session().tracker->objects.add(handle, site, size);
}

Status destroy_object(Call& call, const Resource& resource, std::uint64_t value) {
  if (is_no_object(resource, value)) return call.forward();
  if (call.layer() == Layer::runtime) return destroy_through_runtime(call, resource, value);
  // A library's destroy function may pass the call on to one of its parts.
  if (call.layer() == Layer::library && !call.is_outermost()) return call.forward();

  runtime::Session& session = call.session();
  const track::Handle handle = handle_of(resource, value);
  const track::CallSite event{call.api(), call.is_vendors() ? 0 : call.stack()};
  const track::Release release = session.tracker->objects.release(handle, event);
  call.mark_released();
  if (!release.item) return call.forward();
  note_objects_ended();
  if (release.finding) call.report(*release.finding);
  if (!release.item->is_live()) return call.is_vendors() ? call.forward() : call.refuse();

  if (release.is_proper() && resource.is_plain_data && !session.options.passive) {
    postpone_destruction(call, value);
    return 0;
  }
  const Status status = call.forward();
  const track::Item& object = *release.item;
  if (!counts_as_release(call, status) && release.is_proper()) {
    session.tracker->objects.add({&resource, value, object.context}, object.key(), object.size);
  } else if (call.layer() == Layer::driver && is_shutdown(status)) {
    report_late_free(call, object);
  }
  return status;
}

bool check_object(Call& call, const Resource& resource, std::uint64_t value) {
  if (is_no_object(resource, value) || call.is_vendors()) return true;
  const std::uint64_t now = endings.load(std::memory_order_acquire);
  if (!resource.is_numbered && last_checked.value == value && last_checked.endings == now) {
    return true;
  }

  const track::Handle handle = handle_of(resource, value);
  std::optional<track::Item> destroyed;
  if (const auto tracker = call.session().tracker.lock();
      const auto* object = tracker->objects.find(handle)) {
    if (!object->is_live()) destroyed = *object;
  }
  if (!destroyed) {
    if (!resource.is_numbered) last_checked = {value, now};
    return true;
  }
  // An outer call may have said so already, and then been forwarded.
  if (!call.is_explained()) {
    call.report(track::use_after_free(*destroyed, fmt::format("{} was given", call.api())));
  }
  return false;
}

bool check_object_arguments(Call& call) {
  const Function& function = call.function();
  if (destroys_its_object(function) || function.handler == initialize_in_place) return true;
  return std::all_of(function.roles.begin(), function.roles.end(), [&](const Role& role) {
    return role.is_output || check_object(call, *role.resource, value_of(call, role));
  });
}

void note_borrowed_objects(Call& call) {
  for (const Role& role : call.function().roles) {
    // An older version of the function may have something else in that place.
    if (!role.is_output || !is_readable(call.argument<std::uint64_t>(role.slot))) continue;
    call.session().tracker->objects.borrow({role.resource, value_of(call, role)});
  }
}

void note_objects_ended() { ++endings; }

}  // namespace cuguard::preload
