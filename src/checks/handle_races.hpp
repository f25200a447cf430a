// Two threads inside one library handle.
#pragma once

#include "checks/call.hpp"
#include "checks/findings.hpp"

namespace cuguard::checks {

struct HandleRaces {
  static void before(Call& call, events::Enter& enter) {
    if (!call.is_judged() || enter.handle.resource == nullptr) return;
    track::Item shared;
    {
      const auto tracker = call.state().tracker.lock();
      track::Object* object = tracker->objects.find(enter.handle);
      enter.is_counted = object != nullptr;
      if (object == nullptr || object->users++ == 0) return;
      shared = *object;
    }
    call.report(about(shared, Kind::handle_race));
  }

  static void after(Call& call, const events::Enter& enter) {
    if (!enter.is_counted) return;
    const auto tracker = call.state().tracker.lock();
    track::Object* object = tracker->objects.find(enter.handle);
    if (object != nullptr && object->users != 0) --object->users;
  }
};

}  // namespace cuguard::checks
