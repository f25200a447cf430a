// Two operations on the same bytes, of which one writes, that nothing orders.
#pragma once

#include "checks/call.hpp"

namespace cuguard::checks {

// It is compiled once, with all that it needs of PTX. Its state is State::races.
struct StreamRaces {
  static void after(Call& call, const events::Copy& copy);
  static void after(Call& call, const events::Launch& launch);
  static void after(Call& call, const events::Allocate& made);
  static void after(Call& call, const events::Release& release);

  // A library's work is queued before its call, inside which the host may wait for it.
  static void on(Call& call, const events::SetStream& set);
  static void before(Call& call, events::Compute& compute) { begin(call, compute.work); }
  static void before(Call& call, events::Execute& execute) { begin(call, execute.work); }
  static void after(Call& call, const events::Compute& compute) { end(call, compute.work); }
  static void after(Call& call, const events::Execute& execute) { end(call, execute.work); }

  static void before(Call& call, const events::Destroy& destroy);
  static void on(Call& call, const events::UnloadingCode& unload);
  static void on(Call& call, const events::ContextEnded& ended);

 private:
  static void begin(Call& call, events::LibraryWork& work);
  static void end(Call& call, const events::LibraryWork& work);
};

}  // namespace cuguard::checks
