// Follows the calls that order work, for the check of races between streams.
#pragma once

#include "checks/call.hpp"

namespace cuguard::checks {

// Its state is State::races.
struct Orderings {
  static void on(Call& call, const events::Order& order);
  static void on(Call& call, const events::Barrier& barrier);

  static void on(Call& call, const events::RecordEvent& record);
  static void on(Call& call, const events::AwaitEvent& wait);
  static void on(Call& call, const events::ShareEvent& share);

  static void before(Call& call, events::HostFunction& function);
  static void after(Call& call, const events::HostFunction& function);
  static void on(Call& call, const events::HostFunctionEnded& ended);

  static void on(Call& call, const events::StreamIdle& idle);
  static void on(Call& call, const events::ContextIdle& idle);
  static void on(Call& call, const events::EventDone& done);

  // These wait for the device, or may.
  static void after(Call& call, const events::Release& release);
  static void after(Call& call, const events::Unmap& unmap);
  static void after(Call& call, const events::Destroy& destroy);
  static void on(Call& call, const events::UnloadedCode& unload);

  static void before(Call& call, const events::Destroy& destroy);
  static void on(Call& call, const events::ContextEnded& ended);
};

}  // namespace cuguard::checks
