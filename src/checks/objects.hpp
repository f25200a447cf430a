// Streams, events, descriptors and other objects: their leaks, and their use after their end.
#pragma once

#include <boost/circular_buffer.hpp>

#include "checks/call.hpp"
#include "checks/findings.hpp"
#include "os/leak_sanitizer.hpp"
#include "track/generation.hpp"

namespace cuguard::checks {

class Objects {
 public:
  void on(Call& call, const events::Create& made) {
    State& state = call.state();
    const Resource& resource = *made.handle.resource;
    // A library's own streams, events and descriptors are nobody else's business.
    if (call.is_vendors() && made.size == 0) {
      const Handle handle = identify(state, made.handle);
      const auto tracker = state.tracker.lock();
      track::Object* known = resource.is_counted ? tracker->objects.find(handle) : nullptr;
      if (known == nullptr || !known->lend()) tracker->objects.borrow(handle);
      return;
    }
    const Handle handle{&resource, made.handle.value,
                        resource.dies_with_context ? state.current_id() : 0};
    const SiteKey site =
        call.site(resource, resource.space != Space::none ? state.driver.current_device() : 0);
    alive_.add(handle, endings_.now());
    state.tracker->objects.add(handle, site, made.size);
  }

  // It is alive, whatever was known before.
  static void on(Call& call, const events::Borrow& lent) {
    call.state().tracker->objects.borrow(lent.handle);
  }

  static void on(Call& call, const events::Surrender& given) {
    const auto tracker = call.state().tracker.lock();
    tracker->objects.release(given.handle, {});
    tracker->objects.borrow(given.handle);
  }

  void on(Call& call, const events::Need& need) {
    const Handle& handle = need.handle;
    if (is_no_object(handle) || call.is_vendors()) return;
    const std::uint64_t now = endings_.now();
    if (!alive_.has(handle, now) && check_alive(call, handle)) alive_.add(handle, now);
  }

  void before(Call& call, const events::Destroy& destroy) {
    // A library's destroy function may pass the call on to one of its parts.
    if (is_no_object(destroy.handle) || (call.layer() == Layer::library && !call.is_outermost())) {
      return;
    }
    const Handle handle = identify(call.state(), destroy.handle);
    if (call.is_vendors() && handle.resource->is_counted && ends_a_loan(call.state(), handle)) {
      return;
    }
    const track::CallSite site{call.outermost().name, call.is_vendors() ? 0 : call.stack()};
    const track::Release release = call.state().tracker->objects.release(handle, site);
    call.mark_released();
    if (!release.item) return;
    endings_.advance();
    if (release.outcome != track::Outcome::released) {
      report_wrong(call, release);
      if (release.outcome == track::Outcome::repeated && !call.is_vendors()) call.refuse();
    } else if (handle.resource->is_plain_data && !call.is_passive()) {
      postpone({destroy.disposal, handle.value});
      call.answer(status::success);
    } else {
      call.subject = release.item;
    }
  }

  static void after(Call& call, const events::Destroy& /*destroy*/) {
    if (!call.subject) return;
    const track::Item& object = *call.subject;
    if (!call.counts_as_release()) {
      call.state().tracker->objects.add({&object.resource(), object.address, object.context},
                                        object.key(), object.size);
    } else if (call.layer() == Layer::driver && call.status() == status::shut_down) {
      call.report(about(object, Kind::late_free));
    }
  }

  // The runtime may look into the object before it calls the driver.
  static void before(Call& call, events::RuntimeDestroy& destroy) {
    destroy.was_destroyed =
        !is_no_object(destroy.handle) && find_destroyed(call.state(), destroy.handle);
    if (destroy.was_destroyed && call.is_judged()) call.refuse();
  }

  // The driver's call does the tracking, unless the runtime never got that far.
  void after(Call& call, const events::RuntimeDestroy& destroy) {
    if (is_no_object(destroy.handle) || call.has_released() ||
        !(destroy.was_destroyed || call.counts_as_release())) {
      return;
    }
    State& state = call.state();
    const Handle handle = identify(state, destroy.handle);
    const track::CallSite site = call.call_site();
    const track::Release release =
        destroy.was_destroyed ? state.tracker->objects.release(handle, site)
                              : state.tracker->objects.release_in_any_context(handle, site);
    endings_.advance();
    if (!release.item) return;
    if (release.outcome != track::Outcome::released) {
      report_wrong(call, release);
    } else if (call.status() == status::shut_down) {
      call.report(about(*release.item, Kind::late_free));
    }
  }

  void on(Call& /*call*/, const events::ContextEnded& /*ended*/) { endings_.advance(); }

 private:
  // Spares a thread the lock for the objects that it has made or used since any was last destroyed.
  class Alive {
   public:
    [[nodiscard]] bool has(const Handle& handle, std::uint64_t now) const {
      const std::uint64_t key = key_of(handle, now);
      return keys_[key % keys_.size()] == key;
    }
    void add(const Handle& handle, std::uint64_t now) {
      const std::uint64_t key = key_of(handle, now);
      // The same number may be another object in another context.
      if (!handle.resource->is_numbered) keys_[key % keys_.size()] = key;
    }

   private:
    // At 64 bits none collide.
    static std::uint64_t key_of(const Handle& handle, std::uint64_t now) {
      return mix(mix(mix(0, now), reinterpret_cast<std::uintptr_t>(handle.resource)), handle.value);
    }

    std::array<std::uint64_t, 16> keys_;
  };

  struct Postponed {
    events::Disposal disposal;
    std::uint64_t value;
  };
  static constexpr std::size_t kMostPostponed = 32;

  // Null, and the constants for the default streams.
  static bool is_no_object(const Handle& handle) {
    return !handle.resource->is_numbered && handle.value <= kPerThreadStream;
  }

  static Handle identify(State& state, const Handle& handle) {
    const bool needs_context = handle.resource->is_numbered && handle.resource->dies_with_context;
    return {handle.resource, handle.value, needs_context ? state.current_id() : 0};
  }

  static bool ends_a_loan(State& state, const Handle& handle) {
    const auto tracker = state.tracker.lock();
    track::Object* object = tracker->objects.find(handle);
    return object != nullptr && object->take_back();
  }

  static std::optional<track::Item> find_destroyed(State& state, const Handle& handle) {
    const Handle whole = identify(state, handle);
    const auto tracker = state.tracker.lock();
    const track::Object* object = tracker->objects.find(whole);
    if (object == nullptr || object->is_live()) return std::nullopt;
    return *object;
  }

  [[gnu::noinline]] static bool check_alive(Call& call, const Handle& handle) {
    const std::optional<track::Item> destroyed = find_destroyed(call.state(), handle);
    if (!destroyed) return true;
    // An outer call may have said so already, and then been forwarded.
    if (!call.is_explained()) call.report(about(*destroyed, Kind::use_after_free));
    call.refuse();
    return false;
  }

  static void report_wrong(Call& call, const track::Release& release) {
    const track::Item& object = *release.item;
    if (release.outcome == track::Outcome::mismatched) {
      call.report(about(object, Kind::mismatched_free));
    } else if (object.state == track::State::lost && object.resource().is_library_handle) {
      call.report(about(object, Kind::use_after_free).with(Use::destruction));
    } else {
      call.report(about(object, Kind::double_free));
    }
  }

  // A destroyed descriptor's address is reused at once, which would hide a stale handle. So the
  // real destruction waits here.
  void postpone(const Postponed& added) {
    hide_from_leak_sanitizer(added.value);
    Postponed due{};
    {
      const auto waiting = postponed_.lock();
      if (waiting->full()) due = waiting->front();
      waiting->push_back(added);
    }
    if (due.disposal.is_loaded != nullptr && *due.disposal.is_loaded) {
      due.disposal.destroy(due.value);
    }
  }

  static inline constinit thread_local Alive alive_{};

  track::Generation endings_;
  Locked<boost::circular_buffer<Postponed>> postponed_{kMostPostponed};
};

}  // namespace cuguard::checks
